"""The first and second derivatives of every standard op, against central differences."""

import re
from typing import Any, NamedTuple

import numpy as np
import opforge
import pytest
from opforge import ops

random = np.random.default_rng(5)


class Case(NamedTuple):
    """Arrays of floats among the arguments are differentiated. A tuple is a list argument."""

    op: str
    arguments: tuple[Any, ...]
    attrs: dict[str, Any]


def case(op, *arguments, **attrs):
    return Case(op, arguments, attrs)


def real(*shape):
    return np.asarray(random.standard_normal(shape))


def positive(*shape):
    return np.asarray(random.uniform(0.5, 2, shape))


def distribution(*shape):
    return random.dirichlet(np.ones(shape[-1]), shape[:-1])


def window_cases():
    for stride, padding, size in [(1, "VALID", (4, 3)), (2, "SAME", (3, 2)), (2, "VALID", (2, 2))]:
        conv = {"strides": [1, stride, stride, 1], "padding": padding}
        pool = {"ksize": [1, 2, 2, 1], **conv}
        images, kernel = real(2, 5, 4, 2), real(2, 2, 2, 3)
        convolved, pooled = real(2, *size, 3), ops.max_pool(images, **pool)
        yield case("conv2d", images, kernel, **conv)
        yield case("conv2d_backprop_input", list(images.shape), kernel, convolved, **conv)
        yield case("conv2d_backprop_filter", images, list(kernel.shape), convolved, **conv)
        yield case("depthwise_conv2d_native", images, kernel, **conv)
        yield case("max_pool", images, **pool)
        yield case("max_pool_grad", images, pooled, real(*pooled.shape), **pool)
        yield case("max_pool_grad_grad", images, pooled, real(*images.shape), **pool)
        yield case("avg_pool", images, **pool)
        yield case("avg_pool_grad", list(images.shape), real(*pooled.shape), **pool)


def model_cases():
    """The ops that trained models need, beyond those of a small net."""
    smooth = ["softplus", "softsign", "sin", "cos", "erf", "erfc"]
    for op in ["leaky_relu", "elu", "selu", "abs", *smooth]:
        yield case(op, real(2, 3))
    yield case("relu6", np.array([-1, 0.5, 3, 5.5, 7]))
    yield from (case(op, positive(2, 3)) for op in ["rsqrt", "reciprocal"])
    for op in ["squared_difference", "pow", "div_no_nan"]:
        yield case(op, positive(2, 1, 3), positive(4, 1))
    yield from (case(op, real(2, 3, 2), [2, 0]) for op in ["min", "prod"])
    yield case("cumsum", real(2, 3), 1, exclusive=True)
    yield case("cumsum", real(2, 3), 0, reverse=True)
    yield case("identity_n", (real(2), real(3)))
    yield case("ensure_shape", real(2, 3), shape=[2, None])
    yield case("split", 1, real(2, 4), num_split=2)
    yield case("split_v", real(4, 2), [1, -1], 0, num_split=2)
    yield case("tile", real(2, 3), [2, 2])
    yield case("pad_v2", real(2, 3), [[1, 0], [2, 1]], real())
    yield case("mirror_pad", real(2, 3), [[1, 0], [2, 1]], mode="REFLECT")
    yield case("space_to_batch_nd", real(1, 3, 2), [2], [[0, 1]])
    yield case("batch_to_space_nd", real(2, 3, 2), [2], [[1, 0]])
    yield case("matrix_band_part", real(2, 3, 3), 1, 0)
    yield case("one_hot", [2, 0, 5], 3, real(), real())
    yield case("batch_mat_mul_v2", real(2, 1, 2, 3), real(3, 3, 2))
    yield case("batch_mat_mul_v2", real(3, 2), real(2, 4, 3), adj_x=True, adj_y=True)
    yield case("einsum", (real(2, 3, 2), real(2, 2, 3)), equation="abc,cde->abde")
    yield case("einsum", (real(2, 2, 3), real(4)), equation="iij,k->ik")
    yield case("einsum", (real(2, 1, 3), real(3, 2, 4)), equation="i...j,j...->...i")
    yield case("einsum", (real(2, 3),), equation="ij->j")
    yield case("resize_nearest_neighbor", real(1, 2, 3, 2), [5, 2])
    yield case("resize_bilinear", real(1, 2, 3, 2), [5, 2], half_pixel_centers=True)
    norm = real(2, 2, 3, 2), positive(2) / 2, real(2) / 4, real(2) / 4, 1 + positive(2)
    yield case("fused_batch_norm_v3", *norm, is_training=False)
    yield case("fused_batch_norm_v3", *norm, exponential_avg_factor=0.5, data_format="NCHW")


BROADCASTS = [
    ((2, 3), (2, 3)),
    ((2, 3), ()),
    ((3,), (2, 3)),
    ((2, 1, 3), (4, 1)),
    ((1, 3), (1, 3)),
    ((1, 3), (0, 3)),
]
STRIDED = {"begin_mask": 1, "shrink_axis_mask": 4}

CASES = [
    *(
        case(op, real(*x), positive(*y))
        for op in ["add", "add_v2", "sub", "mul", "div", "real_div", "maximum", "minimum"]
        for x, y in BROADCASTS
    ),
    *(
        case(op, real(2, 3))
        for op in ["identity", "neg", "square", "exp", "relu", "tanh", "sigmoid"]
    ),
    *(case(op, positive(2, 3)) for op in ["sqrt", "log"]),
    *(case(op, real(2, 3), real(2, 3)) for op in ["relu_grad", "tanh_grad", "sigmoid_grad"]),
    case("cast", real(2, 3), DstT=np.float32),
    case("add_n", (real(2, 3), real(2, 3), real(2, 3))),
    case("select_v2", np.array([True, False, True]), real(2, 1), real(3)),
    *(
        case(op, real(2, 3, 4), axes, keep_dims=keep_dims)
        for op in ["sum", "mean", "max"]
        for axes in [0, [-1], [2, 0], [0, 1, 2], np.zeros(0, np.int32)]
        for keep_dims in [False, True]
    ),
    case("sum", real(0, 3), 0),
    case("mean", real(0, 3), np.int64(1)),
    *(case(op, real(*shape)) for op in ["softmax", "log_softmax"] for shape in [(4,), (2, 2, 3)]),
    case("softmax_cross_entropy_with_logits", real(2, 3), distribution(2, 3)),
    case("softmax_cross_entropy_with_logits", real(2, 3), real(2, 1)),
    case("softmax_cross_entropy_with_logits", real(1, 3), distribution(2, 3)),
    case("softmax_cross_entropy_with_logits", real(2, 3), distribution(1, 3)),
    case("sparse_softmax_cross_entropy_with_logits", real(3, 4), [3, 0, 3]),
    case("reshape", real(2, 6), [3, -1, 2]),
    case("expand_dims", real(2, 3), -1),
    case("squeeze", real(1, 3, 1)),
    case("broadcast_to", real(3, 1), [2, 3, 4]),
    case("fill", [2, 3], real()),
    case("transpose", real(2, 3, 4), [1, 2, 0]),
    case("transpose", real(2, 3, 4), np.array([2, 0, 1], np.int64)),
    case("concat_v2", (real(2, 1), real(2, 0), real(2, 3)), -1),
    case("concat_v2", (real(1, 2), real(3, 2)), np.int64(0)),
    case("pack", (real(2, 3), real(2, 3)), axis=-1),
    case("unpack", real(2, 3), num=3, axis=1),
    case("slice", real(4, 5), [1, 2], [2, -1]),
    case("slice", real(4), np.array([1], np.int64), np.array([2], np.int64)),
    case("pad", real(2, 3), [[1, 0], [2, 1]]),
    case("strided_slice", real(3, 4, 2), [0, 3, 1], [2, 0, 2], [1, -2, 1], **STRIDED),
    case("strided_slice", real(5), *np.array([[1], [5], [2]], np.int64)),
    case("strided_slice_grad", [3, 4, 2], [0, 3, 1], [2, 0, 2], [1, -2, 1], real(2, 2), **STRIDED),
    case("gather_v2", real(4, 2), [[3, 0], [3, 1]], 0),
    case("gather_v2", real(2, 4, 2), [3, 3, 0], -2),
    case("gather_v2", real(2, 4), [[3, 3, 0], [1, 2, 1]], 1, batch_dims=1),
    case("gather_v2", real(4, 2), np.int64(2), 0),
    case("unsorted_segment_sum", real(4, 2), [2, 0, -1, 2], 4),
    case("mat_mul", real(2, 3), real(3, 4)),
    case("mat_mul", real(3, 2), real(3, 4), transpose_a=True),
    case("mat_mul", real(2, 3), real(4, 3), transpose_b=True),
    case("mat_mul", real(3, 2), real(4, 3), transpose_a=True, transpose_b=True),
    case("bias_add", real(2, 3), real(3)),
    case("bias_add", real(2, 3, 2, 2), real(3), data_format="NCHW"),
    case("bias_add_grad", real(2, 3)),
    case("bias_add_grad", real(2, 3, 2, 2), data_format="NCHW"),
    *window_cases(),
    *model_cases(),
]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.op)


class Problem:
    """A function of a case's arrays: the sum of the elements of `ys`.

    A gradient emits other ops the more it knows before the run. `known` is "all", or "ranks" for
    no sizes, or "nothing" for no ranks and no integer's value either.
    """

    def __init__(self, case, known, dtype=np.float64, function=None):
        self.known = known
        self.dtype = (
            np.float32 if case.op == "fused_batch_norm_v3" else dtype
        )  # It takes no double.
        self.feeds, self.xs = {}, []
        self.random = np.random.default_rng(7)
        self.session = opforge.Session(opforge.Graph(), num_threads=1)
        with self.session.graph:
            function = function or getattr(ops, case.op)
            outputs = function(*map(self.argument, case.arguments), **case.attrs)
            outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
            # Not linear, so that the gradient that arrives has a derivative too.
            self.ys = self.weighted([y * (y + 1) for y in outputs])
        self.is_coarse = outputs[0].dtype == np.float32

    def fed(self, value):
        shape = {"all": value.shape, "ranks": [None] * value.ndim, "nothing": None}[self.known]
        tensor = opforge.placeholder(value.dtype, shape)
        self.feeds[tensor] = value
        return tensor

    def argument(self, value):
        if isinstance(value, tuple):
            return [self.argument(item) for item in value]
        value = np.array(value, np.int32 if isinstance(value, int | list) else None)
        if value.dtype.kind != "f":
            return self.fed(value) if self.known == "nothing" else opforge.constant(value)
        self.xs.append(self.fed(value.astype(self.dtype)))
        return self.xs[-1]

    def run(self, tensors):
        return self.session.run(tensors, self.feeds)

    def weighted(self, tensors):
        weights = [self.random.uniform(-1, 1, v.shape).astype(v.dtype) for v in self.run(tensors)]
        return [t * self.fed(np.asarray(w)) for t, w in zip(tensors, weights, strict=True)]

    def differentiate(self):
        """Gives the gradients' values, and makes a weighted sum of them the function."""
        with self.session.graph:
            gradients = opforge.gradients(self.ys, self.xs, unconnected_gradients="zero")
            self.ys = self.weighted(gradients)
        return self.run(gradients)

    def differences(self, x):
        step = 1e-2 if self.is_coarse else 1e-6
        values = self.feeds[x].reshape(-1)
        slopes = np.zeros_like(values)
        for i, value in enumerate(values.copy()):
            for sign in (1, -1):
                values[i] = value + sign * step
                slopes[i] += sign * sum(y.sum(dtype=float) for y in self.run(self.ys)) / (2 * step)
            values[i] = value
        return slopes.reshape(self.feeds[x].shape)

    def check_next_order(self):
        expected = [self.differences(x) for x in self.xs]
        tolerance = 1e-3 if self.is_coarse else 1e-6
        for gradient, slopes in zip(self.differentiate(), expected, strict=True):
            np.testing.assert_allclose(gradient, slopes, tolerance, tolerance, strict=True)


@each_case
@pytest.mark.parametrize("known", ["all", "ranks", "nothing"])
def test_first_and_second_derivatives_match_finite_differences(case, known):
    problem = Problem(case, known)
    problem.check_next_order()
    problem.check_next_order()


@each_case
def test_float_gives_the_gradients_that_double_does(case):
    single, double = (Problem(case, "all", t).differentiate() for t in (np.float32, np.float64))
    for narrow, wide in zip(single, double, strict=True):
        np.testing.assert_allclose(narrow, wide.astype(np.float32), 1e-3, 1e-4, strict=True)


def test_the_gradient_of_a_product_holds_where_elements_are_zero():
    with opforge.Graph(), opforge.Session() as session:
        x = opforge.constant([[2.0, 0.0, 3.0], [0.0, 0.0, 3.0]])
        (gradient,) = session.run(opforge.gradients(ops.prod(x, 1), [x]))
    assert gradient.tolist() == [[0, 6, 0], [0, 0, 0]]


def test_each_standard_op_has_a_case_or_is_marked_as_having_no_gradient(root):
    source = (root / "plugins/standard/gradients/none.cc").read_text()
    marked = {op.lower() for op in re.findall(r'NO_GRADIENT\("(\w+)"', source.replace(">", ""))}
    differentiable = {op for op in dir(ops) if op.replace("_", "") not in marked}
    assert differentiable == {case.op for case in CASES}


@pytest.mark.parametrize("beta", [1.0, -2.5])
def test_the_sample_plugins_gradient_matches_finite_differences(swish, beta):
    Problem(case("swish", real(2, 3), beta=beta), "ranks", function=swish.swish).check_next_order()


def test_the_hand_written_samples_gradient_matches_finite_differences(soft_cap):
    use = case("soft_cap", real(2, 3), cap=1.5)
    Problem(use, "ranks", function=soft_cap.soft_cap).check_next_order()


def test_the_check_fails_for_a_gradient_that_is_slightly_wrong():
    def leaky(x):
        return x + ops.stop_gradient(x) * 1e-4

    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        Problem(case("leaky", real(3)), "all", function=leaky).check_next_order()
