"""Functions that were written for PyTorch, called on NumPy arrays with no spec and no PyTorch."""

import pickle

import ml_dtypes
import numpy as np
import opforge
import pytest

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_each_kind_of_parameter_and_result_crosses(lib):
    made, *rest = lib.show(None, (2, 1), 3, np.int16)
    assert (made.tolist(), made.dtype) == ([[3], [3]], np.int16)
    assert rest == [-1, 3.0, False, "Short", [5], None]
    assert lib.show(X, [], 0.5, "float64", nested=[[1], [2, 3]], count=4)[1:-1] == (
        4,
        0.5,
        True,
        "Double",
        [2, 3],
    )
    assert lib.by_name({"x": X[0]})["twice"].tolist() == [0, 2, 4]
    assert lib.version() == 12


def test_overloads_enums_and_constants_are_bound(lib):
    assert lib.row(X, lib.Mode.LAST).tolist() == [3, 4, 5]
    assert lib.row("text") == b"text\0"
    assert (lib.FIRST, lib.LIMIT) == (lib.Mode.FIRST, 7)


def test_schemas_give_names_defaults_and_keywords(lib):
    assert lib.pad_both(X[0]).tolist() == [0, 0, 1, 2, 0]
    assert lib.pad_both(X[0], [0, 2], mode="ones").tolist() == [0, 1, 2, 1, 1]
    y, is_positive = lib.scaled_square(X[0].astype(ml_dtypes.bfloat16), factor=2)
    assert (y.dtype, y.tolist(), is_positive.tolist()) == (
        ml_dtypes.bfloat16,
        [0, 2, 8],
        [False, True, True],
    )


def test_both_forms_of_the_stable_abi_run(lib):
    assert lib.boxed_sum(X[0], 0.5).tolist() == [0.5, 1.5, 2.5]
    assert lib.stable_row(X, 2).tolist() == [3, 3]


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.uint8])
def test_spellings_that_pytorch_has_dropped_run(lib, dtype):
    total = lib.old_sum(X.T.astype(dtype))
    assert (total.tolist(), total.dtype) == ([15], dtype)


@pytest.mark.parametrize("view", [np.s_[:3], np.s_[::2], np.s_[::-2]], ids=str)
def test_a_write_that_no_signature_shows_reaches_the_caller(lib, view):
    memory, expected = np.ones(6, np.float32), np.ones(6, np.float32)
    lib.add_into(X[0], 10, memory[view])
    expected[view] += X[0] + 10
    assert memory.tolist() == expected.tolist()


def test_one_array_can_be_both_read_and_written(lib):
    x = X[1].copy()
    lib.add_into(x, 0, x)
    assert x.tolist() == [6, 8, 10]


@pytest.mark.parametrize(
    "out", [np.broadcast_to(np.float32(0), 3), [0.0, 0.0, 0.0]], ids=["read-only", "list"]
)
def test_a_write_that_would_be_lost_is_an_error(lib, out):
    with pytest.raises(opforge.Error, match="add_into writes to an argument that is read-only"):
        lib.add_into(X[0], 1, out)
    assert list(out) == [0, 0, 0]
    assert lib.old_sum(out).tolist() == [0]


def test_results_alias_and_keep_their_layout_as_in_pytorch(lib):
    x = X.copy()
    assert lib.same(x) is x
    lib.row(x.T, lib.LAST)[:] = -1
    assert x[:, 2].tolist() == [-1, -1]
    assert lib.turned(x.T).flags.c_contiguous
    assert lib.turned(x).tolist() == x.T.tolist()


@pytest.mark.parametrize("count", [0, 1, 8, 50])
def test_a_list_of_results_may_have_any_length(lib, count):
    rows = lib.scaled_rows(np.ones((count, 3), np.int8))
    assert [row.tolist() for row in rows] == [[i] * 3 for i in range(count)]


def test_an_array_cannot_be_resized(lib):
    lib.fill_range(out := np.zeros(3), 3)
    assert out.tolist() == [0, 1, 2]
    with pytest.raises(opforge.Error, match=r"from \(3,\) to \(5,\), which NumPy cannot do"):
        lib.fill_range(out, 5)


def test_tensor_functions_work_in_a_parallel_loop_and_on_a_thread_of_the_sources_own(lib):
    assert lib.squares_on_threads(100, False).tolist() == [2 * i * i for i in range(100)]
    with pytest.raises(opforge.Error, match=r"^squares_on_threads: the part from \d+ refused$"):
        lib.squares_on_threads(100, True)


def test_a_function_may_have_the_name_of_the_standard_op_that_it_calls(lib):
    unprefixed = opforge.load_op_library(lib)
    assert unprefixed.sigmoid(np.float32([0])).tolist() == [1.5]
    assert unprefixed.cos(np.float32([0])).tolist() == [2]
    unprefixed.unload()


def test_a_bare_abs_of_a_float_is_not_that_of_an_integer(lib):
    assert lib.distance(-0.5) == 0.5


def test_random_numbers_follow_the_seed(lib):
    draws = []
    for seed in 1, 1, 2:
        opforge.set_seed(seed)
        draws.append(lib.noise_2d(500).tolist())
    normal, *samples = lib.sample([1.0, 0, 3], 4000)
    opforge.set_seed(None)
    assert (normal.mean(), normal.std()) == pytest.approx((0, 1), abs=0.06)
    for sample in samples:
        assert np.bincount(sample) / 4000 == pytest.approx([0.25, 0, 0.75], abs=0.03)
    assert draws[0] == draws[1] != draws[2]
    assert np.mean(draws) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lib: lib.add_into(X[0], "1", X[1]), "'_1' must be of type float, but is a str"),
        (lambda lib: lib.pad_both(X[0], 1, "ones"), "it takes 2 by position, but got 3"),
        (lambda lib: lib.scaled_square(factor=2), "'x' is missing"),
        (lambda lib: lib.scaled_square(X, rate=2), "'rate' is unknown"),
        (
            lambda lib: lib.show(None, [1], 1, "int8", 2**40),
            "does not fit in an integer of 32 bits",
        ),
        (
            lambda lib: lib.add_into(np.zeros(1), 0, np.zeros(1)),
            "expected scalar type Float but found Double",
        ),
        (lambda lib: lib.scaled_square(np.int32([1])), "\"square\" not implemented for 'Int'"),
        (lambda lib: lib.old_sum(np.float32(1)), "^old_sum: x has no dimension$"),
        (lambda lib: lib.Counter, "Counter was skipped: it is a C.. class"),
        (lambda lib: lib.Holder, "Holder was skipped"),
        (
            lambda lib: lib.peek(None),
            "peek was skipped: it takes or returns an object of a C.. class",
        ),
    ],
)
def test_mistakes_are_told(lib, call, message):
    with pytest.raises(opforge.Error, match=message):
        call(lib)


def test_a_function_pickles_and_the_added_ops_are_not_listed(lib):
    assert pickle.loads(pickle.dumps(lib.same))(X) is X
    assert [name for name in dir(lib) if name.startswith(("extension_", "autograd_"))] == []


@pytest.mark.parametrize(
    "request_bytes",
    [b"", b"L" + b"\xff" * 8, b"T\1" + bytes(15), (b"L\1" + bytes(7)) * 9999],
    ids=len,
)
def test_a_malformed_request_is_an_error(lib, request_bytes):
    with pytest.raises(opforge.Error):
        lib._op_function(lib._extension_op)(np.frombuffer(request_bytes, np.uint8), [], [], 1, 0)
