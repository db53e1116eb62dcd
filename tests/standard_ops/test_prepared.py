"""What a session makes of an inference graph: its steps, and that its values stay the same."""

import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import opforge
import pytest
from opforge import ops

from .calls import assert_same_bits, function_of
from .cases import cases_for
from .cases.windows import Windows, convolution

RANDOM = np.random.default_rng(0)
SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}
erf = np.vectorize(math.erf)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def fed(x):
    return opforge.placeholder(x.dtype, [None] * x.ndim)


@pytest.fixture
def traced(tmp_path):
    """traced(fetches, feeds) -> the results, and the ops that ran other than Const."""

    def run(fetches, feeds):
        with opforge.Session() as session, opforge.trace(session, tmp_path / "trace.json"):
            results = session.run(fetches, feeds)
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        steps = [event["args"]["op"] for event in events if event.get("cat") == "node"]
        return results, sorted(op.removeprefix("OpForge>") for op in steps if op != "Const")

    with opforge.Graph():
        yield run


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 0, 2e-5 * np.abs(expected).max(initial=0))


def batch_norm(x, scale, offset, mean, variance):
    """As Keras spells it."""
    factor = ops.rsqrt(ops.identity(variance) + np.float32(1e-3)) * scale
    return x * factor + (offset - factor * mean)


def reference_conv(x, w, **options):
    patches = Windows(x.shape, w.shape[:2], **{"padding": "SAME", **options}).gather(x, 0)
    return np.einsum("nyxti,tio->nyxo", patches, w.reshape(-1, *w.shape[2:]), optimize=True)


def check_with_constant_weights(op, case):
    """Gives the results on one thread, once those on three have been found the same."""
    arguments = case.inputs[0] if op == "Einsum" else case.inputs
    data = arguments[2 if op == "Conv2DBackpropInput" else 0]
    with opforge.Graph():
        x = fed(data)
        inputs = [x if given is data else given for given in arguments]
        y = function_of(op)(*([inputs] if op == "Einsum" else inputs), **case.attrs)
        one, three = ([opforge.Session(num_threads=n).run(y, {x: data})] for n in (1, 3))
    assert_same_bits(one, three)
    case.check(one, slack=4)


PRODUCTS = ["MatMul", "BatchMatMulV2", "Einsum"]


@pytest.mark.parametrize(
    "op", [*PRODUCTS, "Conv2D", "Conv2DBackpropInput", "DepthwiseConv2dNative"]
)
def test_packed_weights_match_numpy_on_any_threads(op):
    for case in cases_for(op):
        if case.expected[0].dtype == np.float32:
            check_with_constant_weights(op, case)


@pytest.mark.parametrize(
    ("shape", "padding", "outputs"),
    [
        ((1, 12, 12, 16), "SAME", 16),
        ((3, 15, 21, 19), "VALID", 70),
        ((1, 70, 66, 33), "SAME", 17),
        ((1, 11, 13, 530), ((3, 0), (1, 2)), 20),
    ],
)
def test_packed_weights_of_a_large_3x3_convolution_match_numpy(shape, padding, outputs):
    windows = Windows(shape, (3, 3), padding=padding)
    case = convolution(RANDOM, "Conv2D", np.float32, windows, outputs)
    check_with_constant_weights("Conv2D", case)


@pytest.mark.parametrize(("isa", "wider"), [("sse2", "avx2"), ("avx2", "avx512f")])
def test_narrower_instruction_sets_give_the_same(run, root, isa, wider):
    if wider not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU has no {wider}, so the other tests use {isa} or less")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__]
    run(*command, "-k", "packed or residual", env={"OPFORGE_MAX_ISA": isa}, cwd=root)


@pytest.mark.parametrize(("side", "channels"), [(5, 70), (14, 24)])
@pytest.mark.parametrize("is_one_op", [False, True])
def test_a_residual_block_is_one_step(traced, side, channels, is_one_op):
    images, w, bias = (
        normal(2, side, side, channels),
        normal(3, 3, channels, channels),
        normal(channels),
    )
    scale, offset, mean, variance = *normal(3, channels), 1 + normal(channels) ** 2
    x = fed(images)
    shortcut = ops.neg(x)
    padded = ops.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])
    y = ops.bias_add(ops.conv2d(padded, ops.identity(w), [1, 1, 1, 1], "VALID"), bias)
    if is_one_op:
        y = ops.fused_batch_norm_v3(y, scale, offset, mean, variance, 1e-3, is_training=False).y
    else:
        y = batch_norm(y, *map(opforge.constant, (scale, offset, mean, variance)))
    result, steps = traced(ops.relu(shortcut + y), {x: images})
    normed = (reference_conv(images, w) + bias - mean) * scale / np.sqrt(variance + 1e-3) + offset
    assert_close(result, np.maximum(normed - images, 0))
    assert steps == ["FusedConv2D", "Neg"]


def tanh_gelu(x, tanh):
    return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def silu_with_its_own_gradient(x):
    return ops.identity(ops.identity_n([x * ops.sigmoid(1.0 * x), x])[0])


ACTIVATIONS = {
    "relu6": (ops.relu6, lambda x: x.clip(0, 6)),
    "leaky": (lambda x: ops.leaky_relu(x, 0.3), lambda x: np.maximum(x, 0.3 * x)),
    "elu": (ops.elu, lambda x: np.where(x < 0, np.expm1(x), x)),
    "sigmoid": (ops.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
    "tanh": (ops.tanh, np.tanh),
    "swish": (silu_with_its_own_gradient, lambda x: x / (1 + np.exp(-x))),
    "hard swish": (lambda x: x * (ops.relu6(x + 3) / 6), lambda x: x * (x + 3).clip(0, 6) / 6),
    "erf": (lambda x: x * (1 + ops.erf(x / 2**0.5)) / 2, lambda x: x * (1 + erf(x / 2**0.5)) / 2),
    "erfc": (lambda x: 0.5 * x * ops.erfc(-x * 0.5**0.5), lambda x: x * (1 + erf(x / 2**0.5)) / 2),
    "tanh gelu": (lambda x: tanh_gelu(x, ops.tanh), lambda x: tanh_gelu(x, np.tanh)),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_joins_the_product_or_the_bias_before_it(traced, name):
    spelt, reference = ACTIVATIONS[name]
    rows, w, bias = normal(9, 20), normal(20, 37), normal(37)
    x = fed(rows)
    outputs = [spelt(ops.mat_mul(x, w) + bias), spelt(ops.bias_add(x, bias[:20]))]
    (product, biased), steps = traced(outputs, {x: rows})
    assert_close(product, reference(np.float64(rows) @ w + bias))
    assert_close(biased, reference(np.float64(rows) + bias[:20]))
    assert [op for op in steps if op != "Identity"] == ["FusedMatMul", "FusedScale"]


def test_a_formula_that_only_resembles_an_activation_keeps_its_own_values(traced):
    rows, w = normal(4, 5), normal(5, 6)
    x = fed(rows)
    y = ops.mat_mul(x, w)
    result, steps = traced(y * ops.sigmoid(1.001 * y), {x: rows})
    assert_close(result, (rows @ w) / (1 + np.exp(-1.001 * (rows @ w))))
    assert "FusedMatMul" in steps


def test_any_tensor_of_a_fused_chain_can_be_fetched_or_fed():
    rows, w, bias, other = normal(4, 5), normal(5, 6), normal(6), normal(4, 6)
    with opforge.Graph(), opforge.Session() as session:
        x, weights = fed(rows), opforge.constant(w)
        doubled = weights * 2
        product = ops.mat_mul(x, doubled)
        biased = ops.bias_add(product, bias)
        y = ops.relu(biased)
        exact = {doubled: 2 * w, product: rows @ (2 * w), biased: rows @ (2 * w) + bias}
        for tensor, value in exact.items():
            inner, last = session.run([tensor, y], {x: rows})
            assert_close(inner, value)
            assert_close(last, np.maximum(exact[biased], 0))
        for feeds, value in [
            ({x: rows, weights: -w}, rows @ (-2 * w) + bias),
            ({x: rows, doubled: w}, rows @ w + bias),
            ({product: other}, other + bias),
            ({biased: other}, other),
            ({x: rows}, exact[biased]),
        ]:
            assert_close(session.run(y, feeds), np.maximum(value, 0))


def test_a_folded_result_is_the_callers_to_change():
    with opforge.Graph(), opforge.Session() as session:
        x, constant = opforge.placeholder(np.float32), ops.square([2.0, 3.0]) + 1
        for _ in range(2):
            folded, total = session.run([constant, constant + x], {x: 1})
            assert (folded.tolist(), total.tolist()) == ([5, 10], [6, 11])
            folded[:] = 0


def test_random_numbers_variables_and_assertions_are_never_folded():
    with opforge.Graph(), opforge.Session() as session:
        x, variable = opforge.placeholder(np.float32), ops.variable_v2([1, 1], np.float32)
        noisy = x + ops.square(ops.random_uniform([50], dtype=np.float32, seed=1))
        assert not np.array_equal(session.run(noisy, {x: 0}), session.run(noisy, {x: 0}))
        y = ops.mat_mul(x, ops.identity(variable))
        for value in (2.0, 3.0):
            session.run(ops.assign(variable, [[value]]))
            assert session.run(y, {x: [[1]]}) == value
        failing = ops.assert_(False, ["too large", [1, 2, 3, 4]])  # noqa: PT009
        with opforge.control_dependencies([failing]):
            guarded = ops.relu(ops.mat_mul(x, [[1.0]]))
        with pytest.raises(opforge.Error, match=r"\[too large\] \[1 2 3\.\.\.\]"):
            session.run(guarded, {x: [[1]]})


def test_a_constant_that_cannot_be_computed_fails_in_the_run_and_names_its_node():
    with opforge.Graph(), opforge.Session() as session:
        x = opforge.placeholder(np.int32)
        with pytest.raises(opforge.Error, match=r'node "ratio".*division by zero'):
            session.run(x + ops.div(1, 0, name="ratio"), {x: 1})


def test_constants_and_addends_that_broadcast_do_so_when_fused(traced):
    rows, w, column, cube, narrow = (
        normal(4, 5),
        normal(5, 6),
        normal(4, 1),
        normal(1, 1, 6),
        normal(3, 1),
    )
    x, addend, z = fed(rows), fed(column), fed(narrow)
    outputs = [
        ops.relu(ops.mat_mul(x, w) + addend),
        ops.relu(ops.mat_mul(x, w) * column),
        ops.relu(ops.mat_mul(x, w) + cube),
        ops.relu(z * w[0] + w[1]),
    ]
    results, _ = traced(outputs, {x: rows, addend: column, z: narrow})
    expected = [rows @ w + column, rows @ w * column, rows @ w + cube, narrow * w[0] + w[1]]
    for result, value in zip(results, expected, strict=True):
        assert_close(result, np.maximum(value, 0))


def test_a_nan_passes_through_a_fused_relu_and_a_large_mean_costs_no_precision(traced):
    rows = np.float32([[np.nan], [-1], [2**23 + 1]])
    x = fed(rows)
    (clamped, scaled), _ = traced(
        [ops.relu6(ops.mat_mul(x, [[1.0]])), (x - 2**23) * 0.3], {x: rows}
    )
    np.testing.assert_array_equal(clamped, [[np.nan], [0], [6]])
    assert scaled[2] == np.float32(0.3)


@pytest.mark.parametrize("outlier", [np.nan, np.inf, -1e30, 1e9])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_an_outlier_reaches_only_the_outputs_that_depend_on_it(traced, is_transposed, outlier):
    clean, w, bias = normal(3, 14, 14, 16), normal(3, 3, 16, 16), normal(16)
    spoiled = clean.copy()
    spoiled[1, 5, 6, 7] = outlier

    def layer(x):
        if not is_transposed:
            return ops.conv2d(x, w, **SAME) * bias + bias
        return ops.conv2d_backprop_input([3, 28, 28, 16], w, x, [1, 2, 2, 1], "SAME") * bias + bias

    x = fed(clean)
    (before, steps), (after, _) = (traced(layer(x), {x: images}) for images in (clean, spoiled))
    assert steps == ["FusedConv2DTranspose" if is_transposed else "FusedConv2D"]
    reached = np.zeros(after.shape, bool)
    reached[np.s_[1, 10:13, 12:15] if is_transposed else np.s_[1, 4:7, 5:8]] = True
    assert_close(after[~reached], before[~reached])
    assert not np.any(abs(after[reached]) < 1e3)
    if not is_transposed:
        np.testing.assert_array_equal(after[::2], before[::2], "the other images keep their bits")


def test_a_fused_step_refuses_the_wrong_shape_and_names_its_first_node():
    with opforge.Graph(), opforge.Session() as session:
        x = opforge.placeholder(np.float32)
        for y, shape, message in [
            (ops.mat_mul(x, normal(5, 6), name="dense"), (2, 4), r'"dense".*\[5\].*\[2,4\]'),
            (ops.conv2d(x, normal(1, 1, 2, 6), **SAME, name="c"), (1, 2, 2, 3), r'"c".*3 channels'),
            (ops.bias_add(x, normal(5), name="bias"), (2, 1), r'"bias".*5 channels.*\[2,1\]'),
        ]:
            with pytest.raises(opforge.Error, match=message):
                session.run(ops.relu(y), {x: normal(*shape)})


def test_one_session_serves_several_threads_and_sizes_of_image():
    w, batches = normal(3, 3, 16, 16), [normal(1, side, side, 16) for side in (4, 16, 5, 13) * 2]
    with opforge.Graph(), opforge.Session() as session, ThreadPoolExecutor(4) as pool:
        x = fed(batches[0])
        y = ops.conv2d(x, w, **SAME)
        results = list(pool.map(lambda images: session.run(y, {x: images}), batches))
    for result, images in zip(results, batches, strict=True):
        assert_close(result, reference_conv(images, w))


def test_the_environment_can_turn_preparation_off(traced, monkeypatch):
    x = opforge.placeholder(np.float32)
    y = ops.relu(ops.mat_mul(x, ops.neg([[2.0]])))
    monkeypatch.setenv("OPFORGE_PREPARE", "0")
    assert traced(y, {x: [[-1]]}) == (2, ["MatMul", "Neg", "Relu"])
    monkeypatch.setenv("OPFORGE_PREPARE", "off")
    with pytest.raises(opforge.Error, match="OPFORGE_PREPARE must be 0 or 1, but is 'off'"):
        opforge.Session()
