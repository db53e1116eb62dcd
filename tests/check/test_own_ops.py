"""Our own ops have no finding, and none is left unchecked."""

import json
from pathlib import Path

import opforge
import pytest

SAMPLES = sorted((Path(__file__).parents[2] / "user_ops").glob("*.cc"))


@pytest.mark.parametrize(
    "source",
    [path for path in SAMPLES if not path.stem.endswith("_test")],
    ids=lambda path: path.stem,
)
def test_a_sample_op_passes(build_plugin, source):
    report = opforge.check(build_plugin(source))
    assert report.ops
    assert [op.notes for op in report.ops.values() if op.notes] == []


@pytest.mark.parametrize(
    ("seed", "effort"), [(1, 1), pytest.param(2, 4, marks=pytest.mark.slow)], ids=["usual", "long"]
)
def test_the_standard_ops_pass(check, seed, effort):
    reports = check("--standard", "--seed", seed, "--effort", effort, timeout=1800)
    assert {name: op["notes"] for name, op in reports.items() if op["result"] != "passed"} == {}
    assert all("gradient" in reports[op]["compared"] for op in ["Conv2D", "MatMul", "Softmax"])


def test_a_placeholder_is_checked_by_feeding_it_and_the_report_says_so(check):
    case = json.dumps({"dtype": "string", "shape": [-1, 3]})
    report = check("--standard", "--op", "Placeholder", "--case", case)["Placeholder"]
    assert (report["result"], report["valid_cases"]) == ("passed", 1)
    assert "valid cases were fed" in report["notes"][0]


def test_a_tie_in_windows_that_overlap_is_no_finding(check):
    case = {"T": "float", "ksize": [1, 1, 3, 1], "strides": [1] * 4, "padding": "SAME"}
    case["input"] = [[[[1.0], [1.0], [1.0]]]]
    report = check("--standard", "--op", "MaxPool", "--case", json.dumps(case))["MaxPool"]
    assert report["findings"] == []
    assert "gradient" in report["compared"]


def test_sound_ops_that_use_the_words_of_level_2_pass(check, build_plugin, root):
    reports = check(
        build_plugin(root / "tests/interop/conformance/argument_ops.cc"),
        "--effort",
        0.5,
        "--ignore",
        "Layout:varies",
        "--ignore",
        "Layout:unwritten-output",
        "--ignore",
        "Layout:ignored-strides",
    )
    assert {report["result"] for report in reports.values()} == {"passed"}
    assert all("gradient" in reports[op]["compared"] for op in ("Affine", "AddInto", "DropHalf"))
