"""Every standard op against NumPy, with every instruction set."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from .calls import assert_same_bits, call, function_of, run_on_constants, run_on_unknowns
from .cases import TABLE, cases_for

# They compute nothing from inputs. test_state.py has them, but tests/arguments has the first.
STRUCTURAL = {"OpForge>DrawSeed", "Assert", "NoOp", "Placeholder", "VariableV2"}
# Their output's size is only known when they run.
SIZED_BY_VALUES = {"BroadcastGradientArgs"}


@pytest.fixture(scope="module")
def registered(opforge):
    library = json.loads(opforge("inspect", "--standard", "--json").stdout)
    return {op["name"] for op in library["ops"]}


def test_every_registered_op_has_cases(registered):
    assert {op for op in TABLE if next(cases_for(op), None)} | STRUCTURAL == registered


def test_the_manual_lists_every_registered_op(registered, root):
    page = (root / "docs/standard-ops.md").read_text()
    listed = re.findall(
        r"`([A-Z][a-z][\w>]*)`", page[page.index("| Family") : page.index("## Limits")]
    )
    assert set(listed) == registered


@pytest.mark.parametrize("op", TABLE)
def test_an_op_matches_numpy(op):
    for case in cases_for(op):
        case.check(call(op, case))


@pytest.mark.parametrize("op", [op for op in TABLE if not op.startswith(("Assign", "Apply"))])
def test_a_graph_infers_the_shape_and_gives_the_same_bits_on_any_threads(op, monkeypatch):
    monkeypatch.setenv("OPFORGE_PREPARE", "0")  # Packed weights are summed in another order.
    rng = np.random.default_rng(1)
    for case in cases_for(op):
        results, shapes = run_on_constants(function_of(op), case.inputs, case.attrs)
        case.check(results)
        # Nor is the -1 of an empty tensor's new shape worked out before then.
        if op not in SIZED_BY_VALUES and (op != "Reshape" or results[0].size):
            assert shapes == [result.shape for result in results], str(case)
        assert_same_bits(results, run_on_unknowns(function_of(op), case.inputs, case.attrs, rng))


@pytest.mark.parametrize(("isa", "wider"), [("sse2", "avx2"), ("avx2", "avx512f")])
def test_narrower_instruction_sets_match_numpy(run, root, isa, wider):
    if wider not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU has no {wider}, so the other tests use {isa} or less")
    tests = f"{__file__}::{test_an_op_matches_numpy.__name__}"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests]
    run(*command, env={"OPFORGE_MAX_ISA": isa}, cwd=root)


def test_an_unknown_instruction_set_is_an_error_that_lists_the_known(run, root):
    program = "import opforge; opforge.ops.mat_mul([[1.0]], [[1.0]])"
    env = {"OPFORGE_MAX_ISA": "neon", "PYTHONPATH": root / "dist/python"}
    result = run(sys.executable, "-c", program, env=env, status=1)
    assert "OPFORGE_MAX_ISA must be sse2, avx2 or avx512, but is 'neon'" in result.stderr
