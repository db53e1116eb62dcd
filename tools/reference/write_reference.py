"""Writes the reference of the public headers as HTML, and fails if a public name has no comment."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from uncommented import uncommented

TOOLS = Path(__file__).resolve().parent
FOLDERS = ["framework/abi", "framework/base", "framework/sdk", "client/c", "client/cc"]


def private_headers(folder: Path) -> list[str]:
    """Returns the names in the list PRIVATE of the folder's BUILD file."""
    build = folder / "BUILD"
    found = build.exists() and re.search(r"^PRIVATE = \[(.*?)\]", build.read_text(), re.M | re.S)
    return re.findall(r'"(.*?)"', found[1]) if found else []


def public_headers(root: Path) -> Iterator[tuple[str, Path]]:
    """Yields each header's installed path and its file.

    A header is installed in a folder named after its own, as in opforge/sdk/resource.h, unless its
    include guard shows that it is at the top, as OPFORGE_OP_H_ does.
    """
    for folder in (root / name for name in FOLDERS):
        for header in sorted(folder.rglob("*.h")):
            if header.name not in private_headers(folder):
                is_top = f"#ifndef OPFORGE_{header.stem.upper()}_H_" in header.read_text()
                path = header.name if is_top else header.relative_to(folder.parent)
                yield f"opforge/{path}", header


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the pages, which is replaced")
    parser.add_argument("--root", type=Path, default=TOOLS.parents[1], help="the source tree")
    options = parser.parse_args()

    headers = dict(public_headers(options.root))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path, header in headers.items():
            (scratch / "include" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(header, scratch / "include" / path)
        environment = {**os.environ, "TOOLS": str(TOOLS), "ROOT": str(options.root.resolve())}
        doxygen = subprocess.run(["doxygen", TOOLS / "Doxyfile"], cwd=scratch, env=environment)
        missing = uncommented(scratch / "xml")
        shutil.rmtree(options.output, ignore_errors=True)
        shutil.copytree(scratch / "html", options.output)

    for path, name in missing:
        print(f"{headers[path].relative_to(options.root)}: {name} has no comment", file=sys.stderr)
    if missing:
        sys.exit('See "Commenting a public header" in CONTRIBUTING.md.')
    sys.exit(doxygen.returncode)


if __name__ == "__main__":
    main()
