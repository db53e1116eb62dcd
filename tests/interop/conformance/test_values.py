"""Types, shapes, attrs and lists, in every framework."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

TYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("float8_e4m3fn", "float8_e5m2"),
]
X = np.arange(24, dtype=np.float32).reshape(4, 6) - 10


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("name", TYPES)
def test_each_type_crosses_both_ways(framework, needs, name):
    needs(name)
    x = np.array([[0, 1, 2], [100, 0, 127]]).astype(getattr(ml_dtypes, name, name))
    if "complex" in name:
        x += 1j * x[::-1]
    (y,) = framework.call("Mirror", [x], {})
    assert_same(y, x[::-1, ::-1])


def test_strings_keep_every_character(framework, needs):
    needs("string")
    words = np.array([[b"", "naïve".encode()], [b"a" * 100, b"two words"]], object)
    assert_same(framework.call("Shout", [words], {})[0], words + b"!")


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1, 2, 1, 1, 2, 1, 1, 1, 3)])
def test_scalars_empty_tensors_and_high_ranks(framework, shape):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    assert_same(framework.call("Mirror", [x], {})[0], x.ravel()[::-1].reshape(shape))


@pytest.mark.parametrize(
    "x",
    [X.T, X[1:, ::2], X[::-1], np.broadcast_to(X[0], (3, 6))],
    ids=["transposed", "sliced", "reversed", "broadcast"],
)
def test_strided_tensors_are_read_by_their_strides(framework, x):
    assert_same(framework.call("EveryOther", [x], {})[0], x[::2])


@pytest.mark.parametrize("x", [X.ravel(), -np.ones(3, np.float32)], ids=["some", "none"])
def test_the_data_may_decide_a_size(framework, x):
    assert_same(framework.call("Positives", [x], {}, [x[x > 0].shape])[0], x[x > 0])


def test_an_op_needs_no_shape_rule(framework):
    assert_same(framework.call("Shapeless", [X], {}, [X.shape])[0], X)


def test_an_input_may_decide_a_size(framework):
    (y,) = framework.call("RepeatRows", [X, np.array(2, np.int32)], {})
    assert_same(y, X.repeat(2, axis=0))


def test_no_result_is_an_alias(framework):
    x = X.copy()
    y, z = framework.call("PassThrough", [x], {})
    assert_same(y, X)
    assert_same(z, X)
    assert not any(np.shares_memory(a, b) for a, b in [(x, y), (x, z), (y, z)])


def test_a_kernel_that_writes_to_its_input_changes_nothing(framework):
    x = X.copy()
    for _ in range(2):
        assert_same(framework.call("Scribble", [x], {})[0], X + 1)
    assert_same(x, X)


def test_several_outputs_come_in_order(framework):
    sine, whole, cosine = framework.call("SinCos", [X / 4], {})
    assert_allclose(sine, np.sin(X / 4), atol=1e-6)
    assert_same(whole, np.floor(X / 4).astype(np.int32))
    assert_allclose(cosine, np.cos(X / 4), atol=1e-6)


@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_list_of_inputs(framework, count):
    xs = [X + k for k in range(count)]
    assert_same(framework.call("ScaledSum", [np.array(2, np.float32), xs], {})[0], 2 * sum(xs))


@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_list_of_outputs(framework, count):
    x = np.array([1, -2], np.int32)
    ys = framework.call("Multiples", [x], {"N": count})
    assert [y.tolist() for y in ys] == [[k, -2 * k] for k in range(1, count + 1)]


def test_a_list_of_several_types(framework):
    xs = [X, np.array([1, 2], np.int32), np.array(True)]
    for y, x in zip(framework.call("Echo", [xs], {}), xs, strict=True):
        assert_same(y, x)


@pytest.mark.parametrize(("attrs", "dtype"), [({}, np.int32), ({"dtype": "float32"}, np.float32)])
def test_an_op_with_no_input_takes_its_type_from_an_attr(framework, attrs, dtype):
    assert_same(framework.call("CountUp", [], {"count": 3, **attrs})[0], np.arange(3, dtype=dtype))


DEFAULTS = {
    "an_int": "-3",
    "a_float": "0.5",
    "a_bool": "true",
    "a_string": "it is",
    "a_choice": "same",
    "a_type": "int32",
    "a_shape": "[2]",
    "a_tensor": "[1] 7",
    "ints": "1;2;",
    **dict.fromkeys(["floats", "bools", "strings", "types", "shapes", "tensors"], ""),
}


def shown_attrs(framework, attrs):
    (text,) = framework.call("ShowAttrs", [X], attrs)
    return dict(line.split("=", 1) for line in text.tobytes().rstrip(b"\0").decode().splitlines())


def test_attrs_have_their_defaults(framework):
    assert shown_attrs(framework, {}) == DEFAULTS


@pytest.mark.parametrize(
    ("kind", "name", "value", "shown"),
    [
        ("int", "an_int", -(2**62), "-4611686018427387904"),
        ("float", "a_float", -1.25, "-1.25"),
        ("bool", "a_bool", False, "false"),
        ("text", "a_string", 'a "naïve" one', 'a "naïve" one'),
        ("text", "a_string", "", ""),
        ("text", "a_choice", "valid", "valid"),
        ("type", "a_type", "float64", "double"),
        ("shape", "a_shape", (3, None), "[3,?]"),
        ("shape", "a_shape", (), "[]"),
        ("tensor", "a_tensor", np.array([[1], [2]], np.int32), "[2,1] 1 2"),
        ("list(int)", "ints", [3, -4, 5], "3;-4;5;"),
        ("list(int)", "ints", [], ""),
        ("list(float)", "floats", [0.25, 8.0], "0.25;8;"),
        ("list(bool)", "bools", [True, False], "true;false;"),
        ("list(string)", "strings", ["a", "", "bc"], "a;;bc;"),
        ("list(type)", "types", ["int8", "float16"], "int8;half;"),
        ("list(shape)", "shapes", [(1, 2), (), (None,)], "[1,2];[];[?];"),
        ("list(tensor)", "tensors", [np.array(4, np.int32), np.zeros(0, np.int32)], "[] 4;[0];"),
    ],
)
def test_each_kind_of_attr_reaches_the_kernel(framework, needs, kind, name, value, shown):
    needs(kind)
    assert shown_attrs(framework, {name: value}) == {**DEFAULTS, name: shown}
