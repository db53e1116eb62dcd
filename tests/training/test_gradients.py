"""opforge.gradients, and the gradient functions of plugins and of Python."""

import re

import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose
from opforge import errors, ops


@pytest.fixture(scope="module")
def lib(gradient_ops):
    library = opforge.load_op_library(gradient_ops)
    yield library
    library.unload()


@pytest.fixture
def x():
    """[1, -2], in a graph that is open."""
    with opforge.Graph():
        yield opforge.constant([1, -2], np.float64, name="x")


def value(fetches):
    return opforge.Session().run(fetches)


def types_in(graph):
    return [operation.type for operation in graph.get_operations()]


def test_the_paths_from_all_ys_are_added_up(x):
    assert_allclose(value(opforge.gradients([x * x, 3 * x, x], x)), [[6, 0]])


def test_grad_ys_may_be_tensors_arrays_or_none(x):
    assert_allclose(value(opforge.gradients(2 * x, x, [10, 100])), [[20, 200]])
    assert_allclose(value(opforge.gradients([2 * x, x, x], x, [x, None, [5, 7]])), [[8, 4]])


def test_an_x_that_no_y_depends_on_gets_none_or_zeros(x):
    other = opforge.constant([5.0])
    assert opforge.gradients(x, other) == [None]
    assert_allclose(value(opforge.gradients(x, other, unconnected_gradients="zero")), [[0]])


def test_one_x_may_depend_on_another(x):
    y = 3 * x
    assert_allclose(value(opforge.gradients(x * y, [x, y])), [[6, -12], [1, -2]])
    assert_allclose(value(opforge.gradients(x * y, [x, y], stop_gradients=y)), [[3, -6], [1, -2]])


def test_nothing_flows_through_stop_gradient_a_marked_op_or_integers(lib, x):
    rounded = ops.cast(ops.cast(x, DstT=np.int32), DstT=np.float64)
    for constant in ops.stop_gradient(x), lib.opaque_cube(x), rounded:
        assert opforge.gradients(constant, x) == [None]
    assert_allclose(value(opforge.gradients(x * ops.stop_gradient(lib.bare_cube(x)), x)), [[1, -8]])


def test_elements_that_tie_for_the_maximum_share_the_gradient(x):
    tie = opforge.constant([3.0, 1.0, 3.0])
    assert_allclose(value(opforge.gradients(ops.max(tie, 0), tie)), [[0.5, 0, 0.5]])
    assert_allclose(value(opforge.gradients(ops.maximum(tie, 3.0), tie)), [[1, 0, 1]])


def test_only_the_gradients_that_are_asked_for_get_nodes():
    with opforge.Graph() as graph:
        images, kernel = (opforge.placeholder(np.float32, [2, 2, 2, 2]) for _ in range(2))
        y = ops.conv2d(images, kernel, strides=[1, 1, 1, 1], padding="SAME")
        opforge.gradients(y, kernel)
    assert "Conv2DBackpropFilter" in types_in(graph)
    assert "Conv2DBackpropInput" not in types_in(graph)


def test_gradient_nodes_have_the_scope_and_the_device_of_their_forward_node(x):
    with opforge.device("/device:CPU:0"):
        y = ops.exp(x, name="growth")
    with opforge.name_scope("train"):
        (gradient,) = opforge.gradients(y, x)
    assert gradient.op.name == "train/gradients/growth/Mul"
    assert gradient.op.device == y.op.device != ""


def test_a_long_chain_is_differentiated(x):
    y = x
    for _ in range(20001):
        y = -y
    assert_allclose(value(opforge.gradients(y, x)), [[-1, -1]])


def test_a_plugins_gradient_of_standard_ops_works_to_any_order(lib, x):
    y = lib.cube(x)
    for expected in [3, 12], [6, -12], [6, 6]:
        (y,) = opforge.gradients(y, x)
        assert_allclose(value(y), expected)


def test_a_companion_op_takes_the_tensors_that_are_named(lib, x):
    assert_allclose(value(opforge.gradients(lib.gated_cube(x), x, [5, 7])), [[5, 0]])


def test_a_prefixed_library_finds_its_own_companion_op(swish, x):
    prefixed = opforge.load_op_library(swish, prefix="Other")
    try:
        (gradient,) = opforge.gradients(prefixed.swish(x, beta=0.0), x)
        assert gradient.op.type == "Other>SwishGrad"
        assert_allclose(value(gradient), [0.5, 0.5])
    finally:
        prefixed.unload()


def test_an_op_with_no_gradient_runs_forwards_and_is_named_backwards(lib, x):
    y = lib.bare_cube(x, name="volume")
    with pytest.raises(errors.NotFoundError, match=r'BareCube \(node "volume"\).* has no gradient'):
        opforge.gradients(y, x)
    assert_allclose(value(y), [1, -8])


def test_an_op_with_no_gradient_is_harmless_off_the_path(lib, x):
    factor = lib.bare_cube(opforge.constant([2, 3], np.float64))
    assert_allclose(value(opforge.gradients(x * factor, x)), [[8, 27]])


def test_a_second_derivative_names_the_companion_op_that_has_no_gradient(soft_cap, x):
    with pytest.raises(errors.NotFoundError, match=r"SoftCapGrad .* has no gradient"):
        opforge.gradients(opforge.gradients(soft_cap.soft_cap(x), x), x)


def test_three_gradients_for_four_inputs_give_both_counts(lib, x):
    with pytest.raises(opforge.Error, match=r"TooFew.*gradient_ops.cc:\d+.*3 gradients for 4 in"):
        opforge.gradients(lib.too_few([x] * 4), x)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("wrong_shape", "input 'x' has shape [2], but its gradient has shape []"),
        ("wrong_type", "input 'x' has type double, but its gradient has type float"),
        ("wrong_input", "input 5"),
        ("wrong_companion", "Cubee"),
        ("wrong_argument", "names 'z', but the op has no such output"),
        ("throwing", "no luck"),
    ],
)
def test_a_plugins_faulty_gradient_is_blamed_with_its_line(lib, x, op, message):
    pattern = rf'node "here".*gradient_ops.cc:\d+.*{re.escape(message)}'
    with pytest.raises(opforge.Error, match=pattern):
        opforge.gradients(getattr(lib, op)(x, name="here"), x)


def test_python_gives_a_gradient_to_an_op_that_has_none(gradient_ops, x):
    ported = opforge.load_op_library(gradient_ops, prefix="Ported")

    @opforge.register_gradient("Ported>BareCube")
    def cube_gradient(op, grad):
        return 3 * ops.square(op.inputs[0]) * grad

    try:
        first = opforge.gradients(ported.bare_cube(x), x)
        assert_allclose(value(first + opforge.gradients(first, x)), [[3, 12], [6, -12]])
    finally:
        ported.unload()


def test_an_override_lasts_for_one_call_and_gets_zeros_for_unused_outputs(x):
    y = ops.unpack(x, num=2)[0]
    swapped = {"Unpack": lambda op, first, second: ops.pack([second, first])}
    assert_allclose(value(opforge.gradients(y, x, overrides=swapped)), [[0, 1]])
    assert_allclose(value(opforge.gradients(y, x)), [[1, 0]])


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (lambda op, grad: [grad] * 3, ValueError, "3 gradients for 4 inputs"),
        (lambda op, grad: [ops.sum(grad, 0)] * 4, ValueError, r"shape \[2\], but .* shape \[\]"),
        (lambda op, grad: [np.ones(2)] * 4, TypeError, "gradient function of AddN returns"),
        (lambda op, grad: 1 / 0, ZeroDivisionError, "division by zero"),
    ],
)
def test_a_faulty_python_gradient_is_reported_and_the_next_call_works(x, function, kind, message):
    y = ops.add_n([x] * 4)
    with pytest.raises(kind, match=message):
        opforge.gradients(y, x, overrides={"AddN": function})
    assert_allclose(value(opforge.gradients(y, x)), [[4, 4]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda x: (np.ones(2), x), "`ys` must be a Tensor"),
        (lambda x: (x, "x"), "`xs` must be a Tensor"),
        (lambda x: (x, opforge.constant(1)), "has type int32, but only floating-point"),
        (lambda x: ([x, x], x, [x]), "grad_ys has 1 tensors, but ys has 2"),
        (lambda x: (x, x, [1, 2, 3]), r"has shape \[2\], but its gradient has shape \[3\]"),
        (lambda x: (ops.square(z := opforge.constant(1j)), z), "Square.*complex numbers"),
    ],
)
def test_a_bad_request_is_refused(x, arguments, message):
    with pytest.raises(opforge.Error, match=message):
        opforge.gradients(*arguments(x))


def test_a_tensor_of_another_graph_is_refused(x):
    with opforge.Graph():
        stranger = opforge.constant(1.0)
    with pytest.raises(errors.InvalidArgumentError, match="another graph"):
        opforge.gradients(x, stranger)
