"""SITE: fails if a page or a style sheet of that folder loads anything from another host."""

import re
import sys
from pathlib import Path

# An ordinary link, <a href>, loads nothing until it is followed.
REMOTE = re.compile(
    r"""(?:<\w+\s[^>]*\bsrc=|<link\s[^>]*\bhref=|url\(|@import\s+)["']?((?:https?:)?//[^"')\s>]+)"""
)


def main(site: Path) -> None:
    found = [
        f"{path} loads {address}"
        for path in sorted([*site.rglob("*.html"), *site.rglob("*.css")])
        for address in REMOTE.findall(path.read_text())
    ]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
