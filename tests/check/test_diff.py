"""opforge diff."""

import json
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("versions.cc")


@pytest.fixture(scope="module")
def old(build_plugin):
    return build_plugin(SOURCE, "-O0", name="old")


@pytest.fixture(scope="module")
def new(build_plugin):
    return build_plugin(SOURCE, "-O0", "-DNEW", name="new")


@pytest.fixture(scope="module")
def changes(opforge, old, new):
    report = json.loads(opforge("diff", old, new, "--json", status=1).stdout)
    assert report["compatible"] is False
    return report["changes"]


def test_it_tells_the_changes_that_break_from_those_that_do_not(opforge, old, changes):
    ops = {op["name"] for op in json.loads(opforge("inspect", old, "--json").stdout)["ops"]}
    breaking = {change["op"] for change in changes if change["breaking"]}
    assert breaking == {op for op in ops if op.startswith("Breaks")}
    assert {change["op"] for change in changes} == ops - {"Same"} | {"Comes"}


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("BreaksByGoing", "the op is gone"),
        ("BreaksByType", "attr 'T' no longer allows int32"),
        ("BreaksByKernel", "the CPU kernel for T = double is gone"),
        ("BreaksByDevice", "the GPU kernel is gone"),
        ("BreaksByDefault", "the default of attr 'k' was 1, and is now 2"),
        ("BreaksByNewAttr", "attr 'k: int' is new, and has no default"),
        ("BreaksByRank", "input 'x: float' is now 'x: float[N]'"),
        ("BreaksByTwoLists", "a saved node does not give the lengths of 'a' and 'b'"),
    ],
)
def test_a_change_says_what_it_is(changes, op, message):
    assert [each["message"] for each in changes if each["op"] == op and each["breaking"]] == [
        message
    ]


def test_the_text_puts_breaking_changes_first_and_ends_with_the_answer(opforge, old, new):
    lines = opforge("diff", old, new, status=1).stdout.splitlines()
    assert lines[0] == "Breaking:"
    assert all(line.startswith("  Breaks") for line in lines[1 : lines.index("Compatible:")])
    assert lines[-1] == "Graphs saved with the old library may not run on the new."


def test_a_library_is_compatible_with_itself(opforge, old):
    printed = opforge("diff", old, old).stdout
    assert printed == "Graphs saved with the old library still run on the new.\n"


def test_a_missing_library_is_named(opforge, old, tmp_path):
    assert "none.so" in opforge("diff", old, tmp_path / "none.so", status=1).stderr
    opforge("diff", old, status=2)
