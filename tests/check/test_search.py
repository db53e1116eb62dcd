"""Finding valid inputs, saying so when there are none, and finding nothing in sound ops."""

import json

import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("working")


@pytest.fixture(scope="module")
def reports(check, sound, folder):
    return check(sound, cwd=folder)


@pytest.mark.parametrize("op", ["Fussy", "ManyRanks", "NewTable", "FillTable", "ReadTable"])
def test_valid_inputs_are_found_with_no_dimensions_in_the_spec(reports, op):
    assert reports[op]["result"] == "passed"
    assert 0 < reports[op]["valid_cases"] <= reports[op]["cases"]


@pytest.mark.parametrize("op", ["Ticket", "Total", "Fraction", "Doubles", "InPlace", "Crowd"])
def test_state_rounding_jumps_private_copies_and_threads_are_no_bugs(reports, op):
    assert (reports[op]["result"], reports[op]["notes"]) == ("passed", [])
    assert reports[op]["compared"] == (["gradient"] if op == "Fraction" else [])


def test_files_that_a_kernel_writes_do_not_land_in_the_working_folder(reports, folder):
    assert reports["Touch"]["result"] == "passed"
    assert list(folder.iterdir()) == []


def test_an_op_with_no_valid_input_is_not_checked_and_the_note_says_why(reports):
    assert (reports["Locked"]["result"], reports["Locked"]["valid_cases"]) == ("not checked", 0)
    assert "the key is wrong" in reports["Locked"]["notes"][-1]
    assert (reports["Declared"]["result"], reports["Declared"]["notes"]) == (
        "not checked",
        ["It has no kernel."],
    )


def test_a_type_with_no_valid_input_is_named(reports):
    assert reports["FloatsOnly"]["result"] == "partly checked"
    assert reports["FloatsOnly"]["notes"] == [
        "No valid input was found for T = bool.",
        "The search ended at: FloatsOnly: bool is not written yet",
    ]


def test_an_input_that_matters_and_gets_no_gradient_is_noted(reports):
    assert (reports["Weigh"]["result"], reports["Weigh"]["notes"]) == (
        "passed",
        ["Its gradient gives nothing for 'weights', though the outputs depend on it."],
    )


def test_a_gradient_that_was_never_compared_is_not_passed_unless_told(check, sound, reports):
    assert reports["Narrow"]["result"] == "partly checked"
    assert "--ignore Narrow:wrong-gradient" in reports["Narrow"]["notes"][0]
    check(sound, "--op", "Narrow", "--ignore", "Narrow:wrong-gradient", "--strict")


def test_an_example_opens_an_op_to_all_the_other_cases(check, sound, tmp_path):
    examples = tmp_path / "examples.json"
    text = json.dumps({"Locked": [{"key": 8675309, "x": "float[3]"}]}, indent=1)
    examples.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    report = check(sound, "--op", "Locked", "--examples", examples, "--strict")["Locked"]
    assert report["valid_cases"] > 100


def test_an_example_that_is_refused_is_a_finding(check, sound):
    examples = json.dumps({"Doubles": {"x": [[1]]}})
    [finding] = check(sound, "--op", "Doubles", "--examples", examples, status=1)["Doubles"][
        "findings"
    ]
    assert finding["kind"] == "refused-example"
    assert "must have rank 1" in finding["message"]


def test_a_case_may_follow_other_calls(check, sound):
    before = [{"NewTable": {}}, {"FillTable": {"values": [1, 2]}}]
    for calls, result in (before, "passed"), (before[:1], "not checked"):
        case = json.dumps({"index": 1, "_before": calls})
        assert check(sound, "--op", "ReadTable", "--case", case)["ReadTable"]["result"] == result


def test_the_seed_alone_decides_an_ops_cases(check, sound, reports):
    assert check(sound, "--op", "Fussy")["Fussy"] == reports["Fussy"]
    other = check(sound, "--op", "Fussy", "--seed", 2)["Fussy"]
    assert other["result"] == "passed"
    assert other != reports["Fussy"]
