"""Functions over views: indexing, reductions, and outputs that are read and written again."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from opforge import errors

LETTERS = "abcdefgh"


def rewrite(x, program):
    """The op Rewrite for one row, which may be complex."""
    y = np.zeros_like(x)
    statements = {
        "a": lambda: x * x,
        "b": lambda: y + x,
        "c": lambda: y * (0.5 - y),
        "d": lambda: [*y[:2], *(y[:2] * x[1:3])],
        "e": lambda: [y[0], y[1] * x[0] + y[3], *y[2:]],
        "f": lambda: y[[2, 1, 0, 3]],
        "g": lambda: y - y.mean() * x[2],
        "h": lambda: [3, *y[1:]],
    }
    for letter in program:
        y[:] = statements[letter]()
    return y


def test_any_order_of_reads_and_writes_has_the_right_jacobian(lib, random):
    for letters in itertools.product(LETTERS, repeat=4):
        program, (x, v, g) = "".join(letters), random.normal(size=(3, 4))
        # A tiny imaginary step gives a polynomial's derivative with no cancellation.
        jacobian = np.stack([rewrite(x + 1e-30j * e, program).imag / 1e-30 for e in np.eye(4)], 1)
        results = [lib.rewrite(x, program), lib.rewrite_grad(x, g, program)]
        results.append(lib.rewrite_tangent(x, v, program))
        expected = [rewrite(x, program), g @ jacobian, jacobian @ v]
        assert_allclose(results, expected, 1e-9, 1e-12, err_msg=program)


@pytest.mark.parametrize("program", ["bcdg", "aebfcgd", "ebhbcadg"])
def test_a_rewritten_output_has_higher_derivatives(lib, check_derivatives, random, program):
    check_derivatives(lib.rewrite, random.uniform(-1, 1, (3, 4)), program=program)


def test_the_gradient_that_arrives_is_not_changed(lib):
    gradient = np.ones((2, 4))
    lib.rewrite_grad(gradient.copy(), gradient, "bahdca")
    assert (gradient == 1).all()


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("X", "an assignment reads a part of its own target at other indices"),
        ("Y", "must have the same shape, but their dimension 0 has the sizes 4 and 3"),
        ("Z", "the slice from 3 to 5 is out of range for y, in a dimension of size 4"),
    ],
)
def test_a_wrong_assignment_is_an_error(lib, program, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        lib.rewrite(np.ones(4), program)


def test_reductions_masks_and_outputs_of_every_kind(lib, check_derivatives, random):
    x, mask = random.normal(size=(2, 3, 5)), random.uniform(size=(3, 5)) < 0.5
    largest, total, is_positive, halves = lib.summary(x, mask)
    assert_array_equal(largest, x.max((1, 2)))
    assert_allclose(total, (mask * np.maximum(x, 0) ** 2).sum((1, 2)) + mask.sum())
    assert_array_equal(is_positive, (x > 0) & [[False], [True], [True]])
    assert_allclose(halves, (x[..., 0:4:2] * x[..., 1:4:2]).sum(1))
    check_derivatives(lib.summary, x, mask)


def test_the_first_of_the_largest_elements_gets_the_gradient_in_both_modes(lib):
    x, mask = np.float64([[1, 7, 7], [7, 0, 2]]), np.ones((2, 3), bool)
    assert lib.summary_grad(x, mask, np.float64(5)).tolist() == [[0, 5, 0], [0, 0, 0]]
    assert lib.summary_tangent(x, mask, np.arange(6.0).reshape(2, 3))[0] == 1


def test_empty_views_and_no_elements_are_fine(lib, samples, gradients):
    largest, total, _, _ = lib.summary(np.ones((1, 0)), np.ones((1, 0), bool))
    assert (largest, total) == (-np.inf, 0)
    assert lib.summary_grad(np.ones((1, 0)), np.ones((1, 0), bool), 1.0, 1.0).shape == (1, 0)
    assert gradients(samples.rms_norm, np.ones((0, 3)), np.ones(3))[1].tolist() == [0, 0, 0]


def test_a_gradient_of_another_size_than_the_spec_gives_is_refused(lib):
    with pytest.raises(errors.InvalidArgumentError, match=r"\[3\], but halves has shape \[2\]"):
        lib.summary_grad(np.ones((1, 5)), np.ones((1, 5), bool), None, None, np.ones(3))


def test_an_op_with_no_ellipsis_is_one_element(lib, check_derivatives):
    x, order, weights = np.array(0.5), np.int32([2, 0, 1, 1]), [0.1, -3, 2]
    assert lib.horner(x, order, weights=weights) == np.polyval([2, 0.1, -3, -3], x)
    check_derivatives(lib.horner, x, order, np.array(4.0), weights=weights)


@pytest.mark.parametrize("index", [3, -1])
def test_an_index_out_of_range_is_an_error_in_every_derivative(lib, index):
    message = f"the index {index} is out of range for weights, in a dimension of size 3"
    for op, more in (lib.horner, []), (lib.horner_grad, [1.0]), (lib.horner_tangent, [1.0]):
        with pytest.raises(errors.InvalidArgumentError, match=message):
            op(1.0, [0, index], None, *more, weights=[1, 2, 3])


def test_reading_an_input_that_is_left_out_is_an_error(lib):
    with pytest.raises(errors.InvalidArgumentError, match="optional input that was left out"):
        lib.horner(1.0, np.int32([]), weights=[1])


def test_a_long_tape_is_reused_for_each_element(lib, gradients, random):
    x, w = random.normal(size=(5, 400)), random.normal(size=400)
    earlier = np.cumsum(x * w, 1) - x * w
    later = x.sum(1, keepdims=True) - np.cumsum(x, 1)
    grad_x, grad_w = gradients(lib.energy, x, w)
    assert_allclose(grad_x, earlier + w * later)
    assert_allclose(grad_w, (x * later).sum(0), atol=1e-10)
