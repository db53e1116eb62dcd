"""What an op's function takes for a tensor, and what it gives back."""

import array
import gc
import sys
import weakref

import ml_dtypes
import numpy as np
import opforge
import pytest

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS = [*INTEGERS, "bool", "float16", "float32", "float64", "complex64", "complex128"]


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    np.testing.assert_array_equal(actual, expected, strict=True)


class OnlyDlpack:
    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = values.__dlpack_device__


def misaligned(values):
    moved = np.frombuffer(bytes(1) + values.tobytes(), values.dtype, offset=1)
    assert not moved.flags.aligned
    return moved.reshape(values.shape)


def test_the_first_op_prints_its_message_and_doubles(my_op, capfd):
    assert repr(my_op.my("my op!", [3, 2])) == "array([6, 4], dtype=int32)"
    assert capfd.readouterr().out == "my op!\n"


@pytest.mark.parametrize("dtype", [*NUMBERS, ml_dtypes.bfloat16])
def test_an_array_or_a_numpy_scalar_keeps_its_type(probes, dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    assert_same(probes.echo(values), values)
    assert_same(probes.echo(values[1, 1]), np.array(values[1, 1]))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1, 2) * 6, (1000, 3)])
def test_any_shape_passes(probes, shape):
    values = np.random.default_rng(0).random(shape)
    assert_same(probes.echo(values), values)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDlpack, memoryview])
def test_contiguous_input_is_not_copied(probes, wrap):
    values = np.arange(7, dtype=np.float32)[1:]
    assert probes.address(wrap(values)) == values.ctypes.data


def test_a_read_only_array_is_not_copied(probes):
    values = np.frombuffer(bytes(64), np.int32)
    assert probes.address(values) == values.ctypes.data


@pytest.mark.parametrize(
    "lay_out",
    [
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(">i4"),
        lambda x: OnlyDlpack(np.asfortranarray(x)),
        lambda x: list(x.astype(">i4")),
        np.asfortranarray,
        misaligned,
    ],
)
def test_any_layout_gives_the_same_result(my_op, lay_out):
    values = np.arange(12, dtype=np.int32).reshape(3, 4)
    assert_same(my_op.my("", lay_out(values)), 2 * values)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (True, "bool"),
        (3, "int32"),
        ([[1, 2], (3, 4)], "int32"),
        (range(3), "int32"),
        ([1, 2**31], "int64"),
        (2**63, "uint64"),
        ([1, 2.5], "float32"),
        ([1, -1e300], "float64"),
        ([float("inf"), 3e38], "float32"),
        ([], "float32"),
        ([1, 2j], "complex64"),
        ([np.float64(0.1), 2], "float64"),
        (array.array("h", [1, 2]), "int16"),
    ],
)
def test_a_python_value_gets_the_usual_type_that_holds_it(probes, value, dtype):
    assert_same(probes.echo(value), np.array(value, dtype))


def test_a_python_value_takes_the_ops_default_type_or_its_partners(probes):
    assert_same(probes.echo_real([1, 0.1]), np.array([1, 0.1]))
    assert_same(probes.echo_two(3, np.uint8(1)).x, np.array(3, np.uint8))
    assert_same(probes.echo_two(3, 0.5).x, np.array(3, np.float32))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_fits_or_is_an_error(probes, dtype):
    limits, partner = np.iinfo(dtype), np.zeros(1, dtype)
    assert probes.echo_two([limits.min, limits.max], partner).x.tolist() == [limits.min, limits.max]
    for value in limits.min - 1, limits.max + 1, 10**400:
        with pytest.raises(OverflowError, match=f"input 'a': .* does not fit in {dtype}"):
            probes.echo_two([value], partner)


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (1.5, "int32", TypeError),
        (2, "bool", TypeError),
        (1j, "float32", TypeError),
        ("1", "float32", TypeError),
        (1e39, "float32", OverflowError),
        (70000, "float16", OverflowError),
        (10**400, "float64", OverflowError),
    ],
)
def test_a_python_value_that_does_not_fit_is_an_error(probes, value, dtype, error):
    with pytest.raises(error, match=dtype) as raised:
        probes.echo_two(value, np.zeros(1, dtype))
    assert isinstance(raised.value, opforge.Error)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDlpack, list, lambda x: x[0]])
def test_an_array_is_never_cast(my_op, wrap):
    with pytest.raises(TypeError, match=r"input 'a': expected int32, but got int64.*astype"):
        my_op.my("", wrap(np.arange(3)))


def test_two_inputs_that_share_a_type_are_both_named(probes):
    with pytest.raises(TypeError, match=r"'b'.* with 'a': expected float32, but got float64"):
        probes.echo_two(np.float32(1), np.float64(1))


def endless():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "but got None"),
        ({1: 2}, "the dict"),
        ([[1], [2, 3]], "ragged"),
        ([1, [2]], "ragged"),
        ([[], 1], "ragged"),
        ([1, "a"], "the int 1"),
        ([np.int8(1), np.int16(1)], "both int8 and int16"),
        (np.zeros(1, "datetime64[s]"), "no element type for datetime64"),
        (np.array([1, None]), "array of objects"),
        ("\ud800", "no UTF-8 form"),
        (endless(), "nested too deeply"),
    ],
)
def test_what_is_no_tensor_is_explained(probes, value, message):
    with pytest.raises(opforge.errors.InvalidArgumentError, match=f"echo.*input 'x'.*{message}"):
        probes.echo(value)


def test_strings_come_back_as_bytes(probes):
    assert probes.echo("naïve") == "naïve".encode()
    assert probes.echo(b"\0\xff\0") == b"\0\xff\0"
    for dtype in str, bytes, object, np.dtypes.StringDType():
        result = probes.echo(np.array([["a", "bc"], ["", "d"]], dtype).T)
        assert (result.dtype, result.tolist()) == (object, [[b"a", b""], [b"bc", b"d"]])


@pytest.mark.parametrize("size", [2, 100_000])
def test_a_result_is_the_callers_own(probes, size):
    values = np.zeros(size)
    result = probes.echo(values)
    result += 1
    assert not values.any()


@pytest.mark.parametrize("how", ["forward", "output", "cast", "copy", "rows in parallel"])
def test_a_kernel_that_writes_to_its_input_leaves_the_array_alone(features, how):
    values = np.arange(4, dtype=np.int32)
    assert features.scribble(values, how).y.tolist() == [1, 2, 3, 4]
    assert values.tolist() == [0, 1, 2, 3]


def test_calls_keep_no_reference_whether_or_not_they_fail(probes):
    values = np.zeros(5000)
    before = sys.getrefcount(values)
    result = weakref.ref(probes.echo(values))
    probes.echo_mixed([values, [values]])
    with pytest.raises(TypeError):
        probes.echo_two(values, np.int8(1))
    gc.collect()
    assert (sys.getrefcount(values), result()) == (before, None)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: x[::-1], lambda x: [x], lambda x: [x[1]]])
def test_a_masked_array_is_refused_and_not_stripped_of_its_mask(wrap):
    value = wrap(np.ma.array([1.0, 2.0], mask=[False, True]))
    with opforge.Graph() as graph:
        x = opforge.placeholder(np.float64)
    for use in (opforge.ops.neg, lambda fed: opforge.Session(graph).run(x, {x: fed})):
        with pytest.raises(opforge.errors.ArgumentTypeError, match="would lose its mask"):
            use(value)


def test_an_array_of_another_subclass_is_read(tmp_path):
    mapped = np.memmap(tmp_path / "elements", np.int32, "w+", shape=4)
    mapped[:] = range(4)
    assert opforge.ops.neg(mapped).tolist() == [0, -1, -2, -3]
    assert opforge.ops.neg(mapped[::2]).tolist() == [0, -2]
