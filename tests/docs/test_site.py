"""The scripts in tools/site: the check for other hosts, and the README's chart."""

import sys

import pytest


@pytest.fixture
def check(run, root, tmp_path):
    def check_file(name, text, status):
        (tmp_path / name).write_text(text)
        script = root / "tools/site/check_offline.py"
        return run(sys.executable, script, tmp_path, status=status).stderr

    return check_file


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.html", '<script defer src="https://cdn.example/a"></script>'),
        ("page.html", '<link rel="stylesheet" href="//cdn.example/a">'),
        ("style.css", "@font-face { src: url(https://cdn.example/a) }"),
        ("style.css", '@import "https://cdn.example/a";'),
    ],
)
def test_a_script_or_a_font_from_another_host_is_named(check, name, text):
    errors = check(name, text, status=1)
    assert name in errors
    assert "//cdn.example/a" in errors


def test_local_scripts_and_ordinary_links_pass(check):
    page = '<script src="assets/a.js"></script><a href="https://other.example/">A link</a>'
    assert check("page.html", page, status=0) == ""


def test_the_readmes_chart_shows_its_table(run, root):
    drawn = run(sys.executable, root / "tools/site/readme_chart.py").stdout
    assert drawn == (root / "docs/headline.svg").read_text(), "CONTRIBUTING.md says how to redraw"
