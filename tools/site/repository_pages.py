"""An MkDocs hook that gives the site a page for each source file or folder that the manual links.

The manual's links are relative paths, so that they work in a checkout. MkDocs publishes only docs/,
so a link that leaves that folder is pointed at a generated page under repository/.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
# The first two alternatives consume code, in which `a[i](j)` is not a link.
LINK = re.compile(r"^(`{3,}).*?^\1$|`[^`\n]*`|\]\((?P<path>[^)#:\s]+)(?=[)#])", re.M | re.S)
LANGUAGES = {".h": "cpp", ".cc": "cpp", ".cu": "cuda", ".bzl": "python", ".proto": "protobuf"}
NOT_SEARCHED = "---\nsearch:\n  exclude: true\n---\n"


def site_path(path: Path) -> str:
    """Returns the path in the site of a file or folder of the repository."""
    if path.is_relative_to(DOCS):
        return str(path.relative_to(DOCS))
    return f"repository/{path.relative_to(ROOT)}".removesuffix(".md") + ".md"


def linked_paths(markdown: str, folder: Path) -> Iterator[Path]:
    for found in LINK.finditer(markdown):
        if found["path"]:
            yield (folder / found["path"]).resolve()


def with_site_links(markdown: str, folder: Path, page: str) -> str:
    """Rewrites the links of `page`, which are relative to `folder` in the repository."""

    def rewrite(found: re.Match[str]) -> str:
        if not found["path"]:
            return found[0]
        target = site_path((folder / found["path"]).resolve())
        return "](" + os.path.relpath(target, Path(page).parent)

    return LINK.sub(rewrite, markdown)


def markdown_of(path: Path) -> str:
    """Returns a Markdown file as it is, and a page that shows any other file or a folder."""
    if path.suffix == ".md":
        return path.read_text()
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if child.name != "__pycache__")
        body = "\n".join(f"- [`{name}`]({path.name}/{name})" for name in names)
    else:
        try:
            body = f"`````{LANGUAGES.get(path.suffix, path.suffix[1:])}\n{path.read_text()}\n`````"
        except UnicodeDecodeError:
            body = "This is a binary file."
    return f"{NOT_SEARCHED}# {path.relative_to(ROOT)}\n\n{body}\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds what the pages link, and what that links in turn. MkDocs reports a missing target."""
    pending = sorted(DOCS.glob("*.md"))
    seen = set(pending)
    while pending:
        path = pending.pop()
        markdown, page = markdown_of(path), site_path(path)
        content = with_site_links(markdown, path.parent, page)
        if path.is_relative_to(DOCS):
            files.get_file_from_path(page).content_string = content
        else:
            files.append(File.generated(config, page, content=content))
        for target in linked_paths(markdown, path.parent):
            if target not in seen and target.exists() and not target.is_relative_to(DOCS):
                seen.add(target)
                pending.append(target)
    return files
