"""The manual quotes files that are built, links to what exists, and its examples run."""

import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def words(text):
    return " ".join(text.split())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_quotation_stands_in_the_file_that_it_names():
    """A quotation is a code block after `<!-- from PATH -->`. A line `// ...` skips some text."""
    pattern = re.compile(r"<!-- from (\S+) -->\n```\w*\n(.*?)```", re.DOTALL)
    quotations = [(page, *found) for page in PAGES for found in pattern.findall(page.read_text())]
    assert quotations
    for page, path, code in quotations:
        for part in re.split(r"^\s*(?://|#) \.\.\.$", code, flags=re.MULTILINE):
            assert words(part) in words((ROOT / path).read_text()), f"{page.name}, from {path}"


@each_page
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_matrix_example_prints_what_its_page_shows(build_program, run):
    printed = run(build_program(ROOT / "examples/matmul/matmul.cc")).stdout
    assert printed.count("input/Placeholder · input_1/Placeholder = [[210],[-210]]") == 2
    assert printed in (ROOT / "docs/cpp.md").read_text()


def test_the_tutorials_commands_print_what_it_shows(build_plugin, opforge):
    plugin = build_plugin(ROOT / "user_ops/zero_out.cc")
    tutorial = (ROOT / "docs/writing-ops.md").read_text()
    calls = re.findall(
        r"^\$ opforge call --plugin zero_out.so (.*)\n(.*)\n", tutorial, re.MULTILINE
    )
    assert len(calls) == 2
    for arguments, shown in calls:
        status = 0 if shown.startswith("{") else 1
        result = opforge("call", "--plugin", plugin, *arguments.split(), status=status)
        assert result.stdout + result.stderr == shown + "\n"


def test_the_readmes_example_prints_what_it_shows(run):
    script = re.search(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    assert run(sys.executable, "-c", script, cwd=ROOT).stdout == script.rpartition("# ")[2]
