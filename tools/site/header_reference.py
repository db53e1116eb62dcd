"""An MkDocs hook that adds Doxygen's pages, which ./dev docs writes first, under reference/."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

PAGES = Path(__file__).resolve().parents[2] / ".cache/reference"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in sorted(PAGES.rglob("*")):
        if path.is_file():
            page = f"reference/{path.relative_to(PAGES)}"
            files.append(File.generated(config, page, abs_src_path=str(path)))
    return files
