"""What ABI level 2 lets an op say, in every framework."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3)
G = np.array([[1, -2, 3], [0.5, 0, -1]], np.float32)
SCALE, BIAS = np.array([[2, 3, 4], [10, 20, 30]], np.float32)
BLOCK = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
ONES = np.ones(4000, np.float32)


def assert_same(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ([SCALE, X, BIAS], X * SCALE + BIAS),
        ([None, X, BIAS], X + BIAS),
        ([SCALE, X, None], X * SCALE),
        ([SCALE, X], X * SCALE),
        ([None, X], X),
    ],
)
def test_an_optional_input_may_be_left_out_anywhere(framework, inputs, expected):
    assert_same(framework.call("Affine", inputs, {}), [expected])


def test_the_dimensions_of_an_optional_input_are_checked(framework):
    with pytest.raises(Exception, match="bias: dimension 0 is 2, but C is 3 from x"):
        framework.call("Affine", [None, X, BIAS[:2]], {})


def test_the_optional_inputs_that_are_given_get_gradients(framework, needs):
    needs("gradients")
    found = framework.gradients("Affine", [SCALE, X, BIAS], {}, [G])
    assert_same(found, [(G * X).sum(0), G * SCALE, G.sum(0)])
    assert_same(framework.gradients("Affine", [None, X, BIAS], {}, [G]), [G, G.sum(0)])


def test_a_mutable_input_gets_its_new_value(framework):
    cache = X.copy()
    found = framework.call("WriteRow", [cache, BIAS, np.array(1, np.int32)], {})
    assert_same(found, [np.stack([X[0], BIAS])])
    assert_same([cache], [X])


def test_new_values_follow_the_outputs_in_order(framework):
    assert_same(framework.call("AddInto", [X, G], {}), [X, X + G])
    assert_same(framework.call("Swap", [SCALE, BIAS], {}), [BIAS, SCALE])


def test_an_optional_mutable_input_has_a_new_value_only_if_it_is_given(framework):
    assert_same(framework.call("Tally", [BIAS, np.array(0, np.int32)], {}), [BIAS, np.int32(3)])
    assert_same(framework.call("Tally", [BIAS, None], {}), [BIAS])


def test_a_gradient_through_a_mutable_input_is_right_or_an_error(framework, needs):
    needs("gradients")
    if "gradients of changes in place" in framework.lacks:
        with pytest.raises(framework.error, match="AddInto changes 'total' in place"):
            framework.gradients("AddInto", [X, X], {}, [G, 2 * G])
    else:
        assert_same(framework.gradients("AddInto", [X, X], {}, [G, 2 * G]), [3 * G, 2 * G])


@pytest.mark.parametrize(
    "x",
    [BLOCK, BLOCK.T, BLOCK[1:, ::2, :3], BLOCK[::-1], np.broadcast_to(X, (4, 2, 3)), BLOCK[:0]],
    ids=["dense", "transposed", "sliced", "reversed", "expanded", "empty"],
)
def test_a_strided_input_has_the_right_elements(framework, x):
    assert_same(framework.call("Gathered", [x], {}), [x])


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({}, [0.1, 1e-300, 2]),
        ({"one": 1 + 2**-52, "many": [-1e300, 5e-324]}, [1 + 2**-52, -1e300, 5e-324]),
        ({"one": 3, "many": [np.inf, 1 / 3]}, [3, np.inf, 1 / 3]),
    ],
)
def test_all_64_bits_of_a_double_attr_arrive(framework, attrs, expected):
    assert_same(framework.call("ShowDoubles", [X], attrs), [np.array(expected, np.float64)])


def test_a_kernel_converts_float8(framework):
    x = np.array([0, -0.25, 1.125, 448]).astype(ml_dtypes.float8_e4m3fn)
    expected = np.array([0, -0.5, 2, 896]).astype(ml_dtypes.float8_e5m2)
    assert_same(framework.call("Requantize", [x], {}), [expected])


def test_a_kernel_calls_standard_ops_and_its_own(framework):
    weight = BLOCK[:, 0, :3]
    assert_allclose(framework.call("Dense", [X, weight, BIAS], {})[0], X @ weight.T + BIAS)
    assert_allclose(framework.call("Dense", [X, weight], {})[0], X @ weight.T)


def test_recursion_without_end_is_an_error(framework):
    assert framework.call("Descend", [np.array(32, np.int32)], {})[0] == 0
    with pytest.raises(Exception, match="Does Descend call itself without end"):
        framework.call("Descend", [np.array(-1, np.int32)], {})


def test_the_frameworks_seed_repeats_a_random_op(framework):
    def draw_twice(seed):
        framework.seed(seed)
        return [framework.call("DropHalf", [ONES], {})[0].tolist() for _ in range(2)]

    first, second = draw_twice(1)
    assert first != second
    assert set(first) == {0, 2}
    assert np.mean(first) == pytest.approx(1, abs=0.1)
    assert draw_twice(2)[0] != first
    assert draw_twice(1) == [first, second]


def test_the_gradient_of_a_random_op_sees_the_same_numbers(framework, needs):
    needs("gradients")
    framework.seed(3)
    (y,) = framework.call("DropHalf", [ONES], {})
    framework.seed(3)
    assert_same(framework.gradients("DropHalf", [ONES], {}, [ONES]), [y])
