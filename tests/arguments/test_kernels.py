"""What a kernel can do at level 2: leave inputs out, call ops, draw numbers and convert float8."""

import inspect

import ml_dtypes
import numpy as np
import opforge
import pytest
from numpy.testing import assert_array_equal

ONES = np.ones(300, np.float32)
FLOAT8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def test_only_optional_inputs_at_the_end_have_defaults(lib):
    assert str(inspect.signature(lib.affine)).startswith("(scale, x, bias=None")
    assert lib.affine(x=[[1.0]], bias=[2]).tolist() == [[3]]


def test_reading_an_input_that_is_left_out_is_an_error(lib):
    assert lib.reads_left_out(2) == 2
    with pytest.raises(opforge.Error, match="optional input that is left out"):
        lib.reads_left_out()


def test_the_words_are_still_good_names_for_attrs(lib):
    assert lib.old_names(np.int8(3)).dtype == np.int8


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("Relo", "Relo.*Did you mean 'Relu'"),
        ("MatMul", "MatMul.*2 inputs"),
        ("DropHalf", r"DropHalf is random, so its caller needs \.SetIsRandom"),
    ],
)
def test_a_call_that_cannot_be_made_says_why(lib, op, message):
    assert lib.call_by_name([-1.0, 1.0], "Relu").tolist() == [0, 1]
    with pytest.raises(opforge.Error, match=f"CallByName.*{message}"):
        lib.call_by_name(ONES, op)


def test_a_callee_changes_only_what_its_caller_may(lib):
    cache = np.zeros((2, 300), np.float32)
    with pytest.raises(opforge.Error, match="'cache' is changed in place, but it is read-only"):
        lib.fills_constant(cache, ONES)
    assert not cache.any()
    lib.fill_first_row(cache, ONES)
    assert cache.sum(1).tolist() == [300, 0]


def test_a_second_random_callee_needs_a_seed_of_its_own(lib):
    with pytest.raises(opforge.Error, match="Give DropHalf a seed of its own"):
        lib.drop_twice(ONES, False)
    opforge.set_seed(7)
    a, b = lib.drop_twice(ONES, True)
    assert a.tolist() != b.tolist()
    opforge.set_seed(7)
    assert_array_equal(lib.drop_twice(ONES, True), (a, b))


def test_with_no_seed_each_process_and_call_differs(python, plugin):
    script = "import sys, opforge; print(opforge.load_op_library(sys.argv[1]).draws().uniform[0])"
    assert python(script, plugin).stdout != python(script, plugin).stdout


def test_a_seed_needs_the_declaration_and_an_int(lib):
    with pytest.raises(opforge.Error, match=r"declared with \.SetIsRandom"):
        lib.seeds_undeclared()
    with pytest.raises(TypeError, match="A seed is an int or None"):
        opforge.set_seed(0.5)


def test_philox_gives_its_authors_known_answers(lib):
    zeros, ones = np.zeros(3, np.uint64), np.full(3, 2**64 - 1, np.uint64)
    assert lib.philox_words(zeros).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert lib.philox_words(ones).tolist() == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


def test_the_distributions_have_their_moments(lib):
    opforge.set_seed(0)
    uniform, normal = lib.draws()
    assert 0 <= uniform.min() < uniform.max() < 1
    assert (uniform.mean(), uniform.var()) == pytest.approx((1 / 2, 1 / 12), abs=0.01)
    assert (normal.mean(), normal.var()) == pytest.approx((0, 1), abs=0.03)


@pytest.mark.parametrize("dtype", FLOAT8)
def test_every_float8_value_widens_exactly(dtype):
    values = np.arange(256, dtype=np.uint8).view(dtype)
    assert_array_equal(opforge.ops.cast(values, "float32"), values.astype(np.float32), strict=True)


@pytest.mark.parametrize("dtype", FLOAT8)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_floats_round_to_float8_as_ml_dtypes_rounds_them(dtype):
    # Each tie between two float8 values is a bfloat16, so this has them all, with their neighbours.
    ties = np.arange(2**16, dtype=np.uint32) << 16
    floats = np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    ours, theirs = opforge.ops.cast(floats, dtype), floats.astype(dtype)
    assert_array_equal(ours.astype(np.float32), theirs.astype(np.float32))
    assert_array_equal(np.signbit(ours), np.signbit(theirs))
