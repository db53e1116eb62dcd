"""Each way to give a gradient, in every framework that differentiates."""

import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose

X = np.linspace(-2, 2, 6, dtype=np.float32).reshape(2, 3)
G = np.array([[1, -2, 3], [0.5, 0, -1]], np.float32)


@pytest.fixture(autouse=True)
def differentiates(needs):
    needs("gradients")


def assert_close(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_allclose(one, np.float32(other), atol=1e-5, strict=True)


def test_a_companion_op_gets_the_attrs(framework):
    gate = 1 / (1 + np.exp(-2 * X))
    expected = G * (gate + 2 * X * gate * (1 - gate))
    assert_close(framework.gradients("Swish", [X], {"beta": 2.0}, [G]), [expected])


def test_a_gradient_function_may_use_standard_ops(framework):
    assert_close(framework.gradients("Cube", [X], {}, [G]), [3 * X**2 * G])


def test_the_gradients_of_several_outputs_add_up(framework):
    found = framework.gradients("SinCos", [X], {}, [G, None, 2 * G])
    assert_close(found, [G * np.cos(X) - 2 * G * np.sin(X)])


def test_each_tensor_of_a_list_gets_its_gradient(framework):
    found = framework.gradients("ScaledSum", [np.array(3, np.float32), [X, X + 1]], {}, [G])
    assert_close(found, [((2 * X + 1) * G).sum(), 3 * G, 3 * G])


def test_an_empty_tensor_gets_an_empty_gradient(framework):
    assert_close(framework.gradients("Cube", [X[:0]], {}, [G[:0]]), [X[:0]])


def test_nothing_flows_through_an_op_that_is_marked_so(framework):
    (found,) = framework.gradients("RoundDown", [X], {}, [G])
    assert found is None or not found.any()


def test_an_op_with_no_gradient_says_how_to_give_it_one(framework):
    with pytest.raises(Exception, match=r"Scribble.*has no gradient.*REGISTER_OP_GRADIENT"):
        framework.gradients("Scribble", [X], {}, [G])


def test_a_gradient_from_python_serves_and_can_be_replaced(framework, conformance_plugin):
    library = opforge.load_op_library(conformance_plugin)
    opforge.register_gradient("Triple")(lambda op, grad: library.triple(grad))
    assert_close(framework.gradients("Triple", [X], {}, [G]), [3 * G])
    opforge.register_gradient("Triple")(lambda op, grad: grad * op.outputs[0] + op.inputs[0])
    assert_close(framework.gradients("Triple", [X], {}, [G]), [G * 3 * X + X])


def test_a_gradient_of_the_wrong_shape_is_refused(framework):
    opforge.register_gradient("Triple")(lambda op, grad: opforge.ops.sum(grad, 0))
    with pytest.raises(Exception, match=r"has shape \[2,3\], but its gradient has shape \[3\]"):
        framework.gradients("Triple", [X], {}, [G])
