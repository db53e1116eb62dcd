"""The manual's pages, and the code blocks in them. CONTRIBUTING.md explains the markers."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

MARKERS = ["from", "file", "given", "slow", "run by", "not run:", "diagram"]
# A block with no language, right after another, is what that one prints.
BLOCK = re.compile(
    r"(?:^<!-- (?P<comment>[^\n]*) -->\n)?^```(?P<language>\w*)\n(?P<code>.*?)^```$"
    r"(?:\n\n```\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    output: str | None
    marker: str
    argument: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"

    @property
    def is_run(self) -> bool:
        return self.marker in ("", "given", "slow") and self.language in ("sh", "console", "python")


def blocks_of(page: Path) -> list[Block]:
    text, blocks = page.read_text(), []
    for found in BLOCK.finditer(text):
        comment = found["comment"] or ""
        marker = next((marker for marker in MARKERS if comment.startswith(marker)), comment)
        line = text.count("\n", 0, found.start("code"))
        parts = found.group("language", "code", "output")
        blocks.append(Block(page, line, *parts, marker, comment.removeprefix(marker).strip()))
    return blocks


def marked(marker: str) -> list[Block]:
    return [block for page in PAGES for block in blocks_of(page) if block.marker == marker]


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())
