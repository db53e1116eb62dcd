"""The parameters that an elementwise function may have, and the ops that are made from it."""

import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from opforge import errors


def test_branches_and_loops_work_and_value_stops_a_gradient(lib, gradients):
    x = np.float64([-4, 1, 36])
    halves = 36 / 2 ** np.arange(1, 6)
    assert_allclose(lib.branches(x), [0, 1, 9 + sum(halves**2)])
    assert_allclose(gradients(lib.branches, x)[0], [0, 0.5, 0.25 + sum(halves**2) / 36])


def test_fail_ends_the_call_with_its_message_in_every_derivative(lib):
    x = np.zeros(100_000)
    x[-1] = 50.5
    for call in lambda: lib.branches(x), lambda: lib.branches_grad(x, x):
        with pytest.raises(errors.InvalidArgumentError, match=r"x is 50\.5, which is above 50"):
            call()


def test_a_function_has_several_outputs_of_any_type(lib, check_derivatives, random):
    radius, angle = random.normal(size=(2, 1500))
    x, is_above, y = lib.polar(radius, angle)
    assert_allclose(x + 1j * y, radius * np.exp(1j * angle))
    assert_array_equal(is_above, radius * np.sin(angle) > 0, strict=True)
    check_derivatives(lib.polar, radius, angle)


def test_an_output_that_is_not_used_needs_no_gradient(lib, random):
    radius, angle = random.normal(size=(2, 1500))
    with opforge.Graph() as graph:
        x = opforge.constant(radius)
        (gradient,) = opforge.gradients(lib.polar(x, angle)[2], x)
    assert len(gradient.op.inputs) == 3
    assert_allclose(opforge.Session(graph).run(gradient), np.sin(angle))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("sign", [1, -1])
def test_integers_and_bools_may_be_inputs_or_attrs(lib, gradients, random, dtype, sign):
    x, power = random.uniform(1, 2, 3000), random.integers(-2, 4, 3000, dtype)
    keep, attrs = random.uniform(size=3000) < 0.5, {"negate": sign < 0, "offset": 7}
    assert_allclose(lib.masked(x, power, keep, **attrs), keep * (sign * x) ** power + 7)
    (gradient,) = gradients(lib.masked, x, power, keep, **attrs)
    assert_allclose(gradient, keep * sign * power * (sign * x) ** (power - 1))


def test_an_attr_that_does_not_fit_its_parameter_is_refused(lib):
    with pytest.raises(
        errors.InvalidArgumentError, match="4294967296, which does not fit in int32"
    ):
        lib.masked(np.ones(1), [1], [True], offset=1 << 32)


@pytest.mark.parametrize("count", [0, 1, 1025, 70_001])
def test_a_shared_scalar_gets_the_sum_of_its_gradients(lib, gradients, random, count):
    x = random.normal(size=count)
    grad_x, grad_slope = gradients(lib.leaky, x, np.float64(0.25))
    assert_allclose(grad_x, np.where(x > 0, 1, x / 2))
    assert_allclose(grad_slope, np.sum(np.minimum(x, 0) ** 2), strict=True)


def test_an_optional_input_has_derivatives_when_it_is_given(lib, check_derivatives, random):
    x, bias = random.normal(size=(2, 20))
    assert_allclose(lib.leaky(x, 0.25, bias), lib.leaky(x + bias, np.float32(0.25)))
    check_derivatives(lib.leaky, x, np.array(0.25), bias)
    check_derivatives(lib.leaky, x, np.array(0.25), None)


def test_half_is_summed_in_float_beside_an_input_of_another_type(lib, gradients):
    grad_x, grad_slope = gradients(lib.leaky, np.full(5000, -1, np.float16), np.float32(0.25))
    assert_array_equal(grad_x, np.full(5000, -0.5, np.float16), strict=True)
    assert_array_equal(grad_slope, np.float32(5000), strict=True)  # In half it would stop at 2048.


def test_a_gradient_that_nobody_wants_is_not_computed(lib):
    with opforge.Graph() as graph:
        slope = opforge.constant(np.float32(0.5))
        (gradient,) = opforge.gradients(lib.leaky(np.float32([-2, 1]), slope), slope)
    assert len(gradient.op.outputs) == 1
    assert opforge.Session(graph).run(gradient) == 4


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"wants_x": 2}, "must be 0 or 1"),
        ({"wants_bias": 1}, "must be 0 for an input that is left"),
    ],
)
def test_a_gradient_that_cannot_be_had_is_refused(lib, attrs, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        lib.leaky_grad(np.ones(2), 0.5, None, np.ones(2), **attrs)


def test_a_function_with_no_floating_output_has_no_derivatives(lib):
    assert lib.bucket([-1, 0.5, 2]).tolist() == [0, 1, 2]
    assert not hasattr(lib, "bucket_grad")


def test_an_authors_own_gradient_replaces_the_derived_one(lib, gradients):
    assert lib.round_down([1.5]).tolist() == [1]
    assert gradients(lib.round_down, np.float64([1.5]))[0].tolist() == [1]
    assert not hasattr(lib, "round_down_grad")


def test_a_kernel_that_is_written_by_hand_wins_and_keeps_the_derived_gradient(lib, gradients):
    assert lib.doubled(np.float64([3])).tolist() == [6]
    assert lib.doubled(np.float32([3])).tolist() == [3]
    assert gradients(lib.doubled, np.float32([3]))[0].tolist() == [2]
