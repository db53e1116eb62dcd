"""An author's text stays text wherever OpForge shows it."""

import json

import pytest
from markdown_it import MarkdownIt

DOCS = [
    "Summary.\n\n- item\n  ```\n  code\n\n<script>alert(1)</script>",
    "Summary.\n\nA false heading\n---\nAnother\n===\n\n# And one more",
    "Summary.\n\n> ```\n> quoted\n<img src=x onerror=alert(1)>",
    "Summary `a\n\n`<b>` and [a link](javascript:alert(1)) ![image](x.png)",
    "Summary.\n\n````\n```\n<script>",
    "Red \x1b[31m text, a bell \x07 and a return \r.",
]


@pytest.fixture(scope="module")
def documented(build_plugin):
    ops = [
        f'REGISTER_OP("Op{n}").Input("x: float").Output("y: float").Doc({json.dumps(doc)});'
        for n, doc in enumerate(DOCS)
    ]
    return build_plugin("\n".join(['#include "opforge/op.h"', *ops]), "-O0")


@pytest.fixture
def page(command, documented, tmp_path):
    command("gen", "--lang", "markdown", documented, "-o", tmp_path)
    return (tmp_path / "plugin.md").read_text()


def test_an_ops_doc_adds_no_html_and_no_heading_to_the_markdown_page(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.partition("-->")[2])
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert {"html_block", "html_inline", "image"}.isdisjoint(token.type for token in tokens)
    headings = [blocks[i + 1].content for i, t in enumerate(blocks) if t.type == "heading_open"]
    assert [text.strip("`") for text in headings] == [
        "plugin",
        *(f"Op{n}" for n in range(len(DOCS))),
    ]
    assert "alert(1)" in page


def test_an_ops_doc_sends_no_control_character_to_the_terminal(command, documented, page):
    for printed in page, command("inspect", documented).stdout:
        assert "Red" in printed
        assert not {"\x1b", "\x07"} & set(printed)
