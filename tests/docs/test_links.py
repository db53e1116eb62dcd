"""The manual's links and paths lead to what exists."""

import re

import pytest

from .pages import PAGES, ROOT, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
SOURCE_FOLDERS = (
    "benchmarks|bridges|checker|cli|client|distributed|docs|examples|framework|loader|plugins|"
    "runtime|tests|toolchain|tools|user_ops"
)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_each_path_in_the_sources_exists(page):
    """`NAME` in a path is for the reader to fill in."""
    paths = re.findall(rf"`((?:{SOURCE_FOLDERS})/[\w./-]*)`", prose_of(page))
    assert [path for path in paths if "NAME" not in path and not (ROOT / path).exists()] == []


@pytest.mark.parametrize(
    ("name", "heading"), [("README.md", "## Manual"), ("docs/index.md", "## Tutorials")]
)
def test_a_table_of_contents_lists_every_page(name, heading):
    contents = ROOT / name
    links = re.findall(r"\]\(([^)#]*)\)", contents.read_text().partition(heading)[2])
    listed = {(contents.parent / link).resolve() for link in links}
    assert set(PAGES) - listed - {contents, ROOT / "README.md"} == set()
