"""The options and the output of the command, and opforge.check."""

import numpy as np
import opforge as package
import pytest


def test_progress_goes_to_stderr_and_the_report_to_stdout(opforge, sound):
    done = opforge("check", sound, "--op", "Doubles", "--op", "Declared")
    progress = [line.partition(" (")[0] for line in done.stderr.splitlines()]
    assert progress == ["[1/2] Doubles: passed", "[2/2] Declared: not checked"]
    assert done.stdout.endswith("It has no kernel.\n\n2 ops: 1 passed, 1 not checked.\n")


def test_strict_fails_on_an_op_that_is_not_checked(opforge, sound):
    opforge("check", sound, "--op", "Declared", "--strict", status=1)


def test_a_prefix_is_part_of_the_names_and_of_the_commands_that_are_printed(planted):
    with pytest.raises(package.errors.CheckError, match="--prefix mine") as raised:
        package.check(planted, ops="mine>Cube", prefix="mine", effort=0.1)
    assert list(raised.value.report.ops) == ["mine>Cube"]


def test_an_ignored_finding_is_a_note(check, planted):
    ops = ["--op", "Cube", "--op", "Negate", "--effort", 0.1]
    reports = check(planted, *ops, "--ignore", "Cube:wrong-gradient", "--ignore", "changed-input")
    assert [report["result"] for report in reports.values()] == ["passed", "passed"]
    assert reports["Cube"]["notes"][0].startswith("Ignored: wrong-gradient: ")
    check(
        planted, *ops, "--ignore", "Cube:wrong-gradient", "--ignore", "Cube:changed-input", status=1
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--op", "Lockd"], 2, "no op 'Lockd'. Its ops are: Crowd, Declared, "),
        (["--case", "{}"], 2, "--case needs one --op"),
        (["--op", "Locked", "--case", '{"key": 1}'], 2, "the input 'x' is not given"),
        (["--examples", '{"Locked": [3]}'], 2, "a case is an object"),
        (["--examples", '{"Doubles": {"x": {"repeat": [1]}}}'], 2, "goes with a 'dtype'"),
        (["--examples", '{"Doubles": {"x": [], "_before": 1}}'], 2, "'_before' takes a list"),
        (["--examples", "{"], 2, "--examples: parse error"),
        (["--examples", "none.json"], 1, "cannot read none.json"),
        (["--ignore", "bugs"], 2, "not one of the kinds crash, hang"),
        (["--timeout", "0"], 2, "--timeout takes a number above 0"),
        (["--standard"], 2, "one plugin, or --standard"),
    ],
)
def test_a_wrong_option_is_explained(opforge, sound, arguments, status, words):
    done = opforge("check", sound, *arguments, status=status)
    assert words in done.stderr
    assert done.stdout == ""


def test_python_raises_an_assertion_error_with_the_report(planted):
    with pytest.raises(AssertionError, match=r"opforge check .* --op Take --case") as raised:
        package.check(planted, ops="Take")
    [finding] = raised.value.report.ops["Take"].findings
    assert finding.kind == "out-of-bounds"
    assert isinstance(raised.value, package.Error)


def test_python_takes_a_library_and_examples_that_hold_arrays(sound):
    library = package.load_op_library(sound, prefix="checked")
    examples = {"Locked": [{"key": np.int64(8675309), "x": np.float32([1, np.nan])}]}
    report = package.check(library, ops=["Locked"], examples=examples)
    assert report.ops["Locked"].result == "passed"
    assert str(report) == "1 op: 1 passed.\n"


def test_python_fails_on_an_op_that_is_not_checked_unless_told(sound):
    with pytest.raises(package.errors.CheckError, match="not checked"):
        package.check(sound, ops="Declared")
    assert package.check(sound, ops="Declared", strict=False).ops["Declared"].cases == 0


def test_python_tells_wrong_arguments_from_findings(sound, tmp_path):
    with pytest.raises(ValueError, match="given as double, but must be float"):
        package.check(sound, examples={"Doubles": {"x": np.ones(2)}})
    with pytest.raises(package.errors.LoadError, match=r"none\.so"):
        package.check(tmp_path / "none.so")
