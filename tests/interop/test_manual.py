"""The examples in the README and in docs/ that need a framework print what their pages show."""

import contextlib
import dataclasses
import itertools

import pytest

from ..docs.pages import ROOT, blocks_of
from ..docs.reader import Reader

PAGES = ["README.md", "docs/tutorial.md", "docs/pytorch.md", "docs/models.md"]


def is_python_program(block):
    return block.language == "python" and block.marker != "file"


@pytest.mark.parametrize("page", PAGES)
def test_a_page_prints_what_it_shows(page, dist, tmp_path):
    """The page's earlier examples run too, as they write and build what the marked ones load."""
    blocks = blocks_of(ROOT / page)
    marked = [block for block in blocks if block.argument.startswith("tests/interop/test_manual")]
    blocks = blocks[: blocks.index(marked[-1]) + 1]
    steps = [block for block in blocks if block in marked or block.is_run or block.marker == "file"]
    with contextlib.closing(Reader(tmp_path, ignore_stderr=True)) as reader:
        for is_python, (first, *others) in itertools.groupby(steps, key=is_python_program):
            if is_python:  # Neighbouring blocks are one program.
                code = "\n".join(block.code for block in (first, *others))
                reader.follow(dataclasses.replace(first, code=code, argument=""))
            else:
                for block in (first, *others):
                    reader.follow(block)
