"""The sample functions, against the same mathematics in NumPy."""

import itertools
import math

import ml_dtypes
import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def swish(x, beta):
    return x * sigmoid(beta * x)


def gelu(x, approximate):
    if approximate:
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))


def silu_and_mul(x):
    gate, up = np.split(x, 2, -1)
    return swish(gate, 1) * up


def focal_loss(logits, targets, alpha, gamma):
    p = sigmoid(logits)
    entropy = -targets * np.log(p) - (1 - targets) * np.log(1 - p)
    hit = p * targets + (1 - p) * (1 - targets)
    return (alpha * targets + (1 - alpha) * (1 - targets)) * (1 - hit) ** gamma * entropy


def rms_norm(x, weight, eps):
    return x / np.sqrt(np.mean(x**2, -1, keepdims=True) + eps) * weight


def cross_entropy(logits, labels):
    p = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)
    return np.array([0 if n == -100 else -np.log(row[n]) for row, n in zip(p, labels, strict=True)])


def rotary(x, cosines, sines, positions):
    n = cosines.shape[1]
    turned = (x[..., :n] + 1j * x[..., n : 2 * n]) * (cosines + 1j * sines)[positions, None]
    return np.concatenate([turned.real, turned.imag, x[..., 2 * n :]], -1)


def roi_align(features, boxes, size, samples, scale):
    def weights(start, end, length):
        points = np.linspace(start, end, 2 * size * samples + 1)[1::2] * scale - 0.5
        hats = np.maximum(1 - abs(points.clip(0, length - 1)[:, None] - np.arange(length)), 0)
        hats[(points < -1) | (points > length)] = 0
        return hats.reshape(size, samples, length).mean(1)

    height, width, _ = features.shape
    return np.stack(
        [
            np.einsum(
                "ih,jw,hwc->ijc",
                weights(top, bottom, height),
                weights(left, right, width),
                features,
            )
            for left, top, right, bottom in boxes
        ]
    )


def linear_recurrence(decay, x, initial=0):
    steps = zip(decay.swapaxes(0, 1), x.swapaxes(0, 1), strict=True)
    states = itertools.accumulate(steps, lambda h, step: step[0] * h + step[1], initial=initial)
    return np.stack(list(states)[1:], 1)


# The boxes lie inside, across the edges, and wholly outside.
BOXES = np.array([[1.3, 2.1, 8.8, 7.6], [-3.3, -1.2, 14.2, 11.9], [40.1, 40.2, 44.3, 45.4]])
LOGITS = np.append(normal(69), 0)  # The focal loss has no kink at 0, though its parts have.
CASES = [
    (swish, [3 * normal(3, 70)], {"beta": 1.5}),
    (gelu, [2 * normal(150)], {"approximate": False}),
    (gelu, [2 * normal(150)], {"approximate": True}),
    (silu_and_mul, [normal(2, 140)], {}),
    (focal_loss, [LOGITS, RANDOM.uniform(size=70)], {"alpha": 0.3, "gamma": 1.5}),
    (rms_norm, [normal(2, 2, 37), normal(37)], {"eps": 0.01}),
    (cross_entropy, [normal(4, 41), np.int32([40, 0, -100, 7])], {}),
    (rotary, [normal(3, 2, 9), normal(5, 4), normal(5, 4), np.int64([4, 0, 4])], {}),
    (roi_align, [normal(5, 6, 3), BOXES], {"size": 2, "samples": 3, "scale": 0.5}),
    (linear_recurrence, [normal(2, 5, 3) / 2, normal(2, 5, 3)], {}),
    (linear_recurrence, [normal(2, 5, 3) / 2, normal(2, 5, 3), normal(2, 3)], {}),
]
each_case = pytest.mark.parametrize(
    ("reference", "inputs", "attrs"), CASES, ids=[case[0].__name__ for case in CASES]
)
each_type = pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [(np.float64, 1e-7), (np.float32, 2e-5), (np.float16, 1e-3), (ml_dtypes.bfloat16, 8e-3)],
)


def cast(inputs, dtype):
    return [x if x.dtype.kind == "i" else x.astype(dtype) for x in inputs]


def slopes(function, x):
    """The gradient of a scalar function, by central differences."""
    steps = 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([function(x + h) - function(x - h) for h in steps], x.shape) / 2e-5


@each_case
@each_type
def test_the_values_are_the_references(samples, reference, inputs, attrs, dtype, tolerance):
    inputs = cast(inputs, dtype)
    result = getattr(samples, reference.__name__)(*inputs, **attrs)
    assert result.dtype == dtype
    expected = reference(*cast(inputs, float), **attrs)
    assert_allclose(result.astype(float), expected, tolerance, tolerance / 10)


@each_case
@each_type
def test_the_gradients_are_the_references(samples, reference, inputs, attrs, dtype, tolerance):
    inputs = cast(inputs, dtype)
    exact = cast(inputs, float)
    weights = normal(*reference(*exact, **attrs).shape).astype(dtype)
    variables = [i for i, x in enumerate(inputs) if x.dtype == dtype]
    with opforge.Graph() as graph:
        xs = list(map(opforge.constant, inputs))
        y = getattr(samples, reference.__name__)(*xs, **attrs)
        found = opforge.gradients(y, [xs[i] for i in variables], [opforge.constant(weights)])

    for i, gradient in zip(variables, opforge.Session(graph).run(found), strict=True):

        def total(x, i=i):
            return np.sum(
                reference(*exact[:i], x, *exact[i + 1 :], **attrs) * weights.astype(float)
            )

        assert gradient.dtype == dtype
        assert_allclose(gradient.astype(float), slopes(total, exact[i]), tolerance, tolerance)


@each_case
def test_three_orders_match_finite_differences(
    samples, check_derivatives, reference, inputs, attrs
):
    check_derivatives(getattr(samples, reference.__name__), *inputs, **attrs)


@each_case
def test_forward_mode_gives_the_references_slope(samples, reference, inputs, attrs):
    directions = [normal(*x.shape) if x.dtype.kind == "f" else None for x in inputs]

    def moved(h):
        pairs = zip(inputs, directions, strict=True)
        return reference(*(x if v is None else x + h * v for x, v in pairs), **attrs)

    left_out = [None] if reference is linear_recurrence and len(inputs) == 2 else []
    tangents = [v for v in directions if v is not None]
    op = getattr(samples, reference.__name__ + "_tangent")
    assert_allclose(
        op(*inputs, *left_out, *tangents, **attrs), (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-6, 1e-7
    )


def test_the_checker_finds_nothing_in_any_sample_or_its_derivatives(samples):
    report = opforge.check(samples)
    assert len(report.ops) == 9 * 6
    for name, op in report.ops.items():
        assert op.result == "passed", name
        assert "gradient" in op.compared or name.endswith("GradTangent2"), name


def test_swish_is_at_most_ten_lines(root):
    assert len((root / "user_ops/swish.cc").read_text().splitlines()) <= 10
