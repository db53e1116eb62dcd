"""Each operation, on numbers and on whole views: its value, its derivatives, and its edges."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

FORMULAS = {
    "arithmetic": lambda a, b: (a - 2) * -b / (3 - a * b) + 1 / a,
    "exponentials": lambda a, b: np.exp(a) * np.expm1(b) + np.tanh(a * b) - 1 / (1 + np.exp(-b)),
    "logarithms": lambda a, b: np.log(a) * np.log1p(b) + np.sqrt(a / b),
    "waves": lambda a, b: np.sin(a) * np.cos(b) + np.vectorize(math.erf)(a - b),
    "pow": np.power,
    "kinks": lambda a, b: np.maximum(a, b) + 10 * np.minimum(a, b) + 100 * abs(a) + np.floor(b),
    "guarded": lambda a, b: np.sqrt(a) * np.log(b),
}


@pytest.fixture(params=["formula", "row_formula"])
def family(request, lib):
    """family(suffix) -> the op, or one for a derivative of it."""
    return lambda suffix="": getattr(lib, request.param + suffix)


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_and_its_derivatives_are_right(family, check_derivatives, random, name):
    a, b = random.uniform(0.5, 1.4, (2, 3, 5))
    assert_allclose(family()(a, b, name), FORMULAS[name](a, b), 1e-12)
    check_derivatives(family(), a, b, which=name)


@pytest.mark.parametrize("name", FORMULAS)
def test_float_gives_what_double_does_at_every_order(family, random, name):
    for suffix, count in ("_grad", 3), ("_tangent", 4), ("_grad_tangent", 5), ("_grad_tangent2", 7):
        inputs = random.uniform(0.5, 1.4, (count, 3, 5)).astype(np.float32)
        narrow, wide = (family(suffix)(*xs, which=name) for xs in (inputs, inputs.astype(float)))
        assert_allclose(narrow, wide, 1e-4, 1e-4)


def test_the_operands_share_a_tie_and_abs_is_flat_at_zero(family, gradients):
    a, b = np.float64([2, 0, -1]), np.float64([2, 0, 3])
    assert_array_equal(gradients(family(), a, b, which="kinks"), [[105.5, 5.5, -90], [5.5, 5.5, 1]])
    ones = np.ones(3)
    assert_array_equal(family("_tangent")(a, b, None, ones, which="kinks"), [5.5, 5.5, 1])


def test_kinks_that_cancel_in_a_formula_cancel_in_its_derivative(family, gradients):
    zero, one = np.zeros(1), np.ones(1)
    assert_array_equal(gradients(family(), zero, zero, which="softplus"), [[0.5], [1]])
    assert_array_equal(family("_tangent")(zero, zero, one, one, which="softplus"), [1.5])


def test_what_is_not_chosen_puts_no_nan_in_any_derivative(family):
    a, b, ones = np.float64([-1, 0, 4, 4]), np.float64([2, 2, 0, -3]), np.ones(4)
    assert_array_equal(family()(a, b, "guarded"), 2 * a)
    assert_array_equal(family("_grad")(a, b, ones, "guarded"), [[2 * ones], [0 * ones]])
    assert_array_equal(family("_tangent")(a, b, ones, ones, which="guarded"), 2 * ones)
    for suffix, count in ("_grad_tangent", 3), ("_tangent2", 4), ("_grad_tangent2", 5):
        assert not np.any(family(suffix)(a, b, *[ones] * count, which="guarded"))


def test_an_input_that_is_held_fixed_may_have_an_infinite_slope(family):
    a, b, ones = np.float64([-2, 0, 0, 0]), np.float64([3, 2, 1, 0]), np.ones(4)
    assert_array_equal(family("_tangent")(a, b, ones, which="pow"), [12, 0, 1, 0])
    (grad_a,), (grad_b,) = family("_grad")(a, b, ones, "pow")
    assert_array_equal(grad_a, [12, 0, 1, 0])
    assert_array_equal(grad_b[:3], [np.nan, 0, 0])
    (second,), _ = family("_grad_tangent")(a, b, ones, None, ones, which="pow", wants_b=0)
    assert_array_equal(second, [-12, 2, 0, 0])


def test_a_gradient_of_zero_stays_zero(family):
    nan, zero = np.float64([np.nan]), np.zeros(1)
    assert_array_equal(family("_grad")(nan, nan, zero, "exponentials"), [[zero], [zero]])
