"""Each code block of the manual is run, or is taken from a file that is built."""

import contextlib
import re

import pytest

from .pages import MARKERS, PAGES, ROOT, blocks_of, marked, prose_of
from .reader import Reader


def each_page_with(wanted):
    pages = [page for page in PAGES if any(map(wanted, blocks_of(page)))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def is_slow(block):
    return block.marker == "slow"


def is_quick(block):
    return block.is_run and not is_slow(block)


def follow(page, wanted, folder):
    with contextlib.closing(Reader(folder)) as reader:
        for block in blocks_of(page):
            if block.marker == "file" or wanted(block):
                reader.follow(block)


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_these_tests(page):
    assert not re.search("```|~~~", prose_of(page)), "a fence is indented, or is not closed"
    blocks = blocks_of(page)
    for index, block in enumerate(blocks):
        if block.marker in ("", "given", "slow"):
            assert block.is_run, f"{block} needs a marker: see CONTRIBUTING.md"
        else:
            assert block.marker in MARKERS, f"{block} has an unknown marker"
        if block.marker == "file":
            users = [later for later in blocks[index:] if later.is_run]
            assert any(block.argument in user.code for user in users), f"nothing uses {block}"


@each_page_with(is_quick)
def test_a_pages_samples_run_and_print_what_it_shows(page, dist, tmp_path):
    follow(page, is_quick, tmp_path)


@pytest.mark.slow
@each_page_with(is_slow)
def test_a_pages_slow_samples_run(page, dist, tmp_path):
    follow(page, is_slow, tmp_path)


@pytest.mark.parametrize("block", marked("from"), ids=str)
def test_an_excerpt_stands_in_the_file_that_it_names(block):
    rest = words((ROOT / block.argument).read_text())
    for part in re.split(r"^\s*(?://|#) \.\.\.$", block.code, flags=re.MULTILINE):
        assert words(part) in rest
        rest = rest.partition(words(part))[2]


def test_each_file_with_an_excerpt_is_built_or_tested():
    users = [*ROOT.glob("tests/**/*.py"), *ROOT.glob("tests/**/BUILD")]
    text = "\n".join(user.read_text() for user in users)
    for block in marked("from"):
        path = ROOT / block.argument
        # Bazel builds every op there.
        if path.match("user_ops/*") or path.match("test_*.py"):
            continue
        # Go and CMake are given a folder.
        name = path.parent.name if path.name in ("main.go", "CMakeLists.txt") else path.stem
        assert re.search(rf"\b{name}\b", text), str(block)


@pytest.mark.parametrize("block", marked("run by"), ids=str)
def test_what_is_said_to_run_a_block_exists_and_reads_it(block):
    path, _, test = block.argument.partition("::")
    source = (ROOT / path).read_text()
    if test:
        assert f"def {test}(" in source
        assert "docs/" in source
        assert block.page.stem in source
    else:
        for line in block.code.splitlines():
            assert line.partition("#")[0].strip() + "\n" in source


def test_each_block_that_cannot_be_run_says_why():
    blocks = marked("not run:")
    assert [str(block) for block in blocks if not block.argument] == []
    if blocks:
        pytest.skip("; ".join(f"{block} is not run: {block.argument}" for block in blocks))
