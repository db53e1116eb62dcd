"""Softmax and the cross-entropy losses."""

import numpy as np

from .table import FLOATS, Case, cases, cast, indices, tensors, values, wide


def log_softmax(x):
    x = wide(x) - wide(x).max(-1, keepdims=True, initial=-np.inf)
    return x - np.logaddexp.reduce(x, -1, keepdims=True)


def batches(rng):
    for dtype in FLOATS * 5:
        yield values(rng, rng.integers(1, 40, 2), dtype)
    for shape in [(0, 3), (1000, 10), (5, 3000)]:
        yield values(rng, shape, np.float32)
    yield np.float32([[1e4, -1e4, 1e4], [-1e4, -1e4, -1e4]])


@cases("Softmax", "LogSoftmax")
def softmaxes(rng, op):
    masked = np.float32([[-np.inf, 0, 1]])
    for x in [*batches(rng), *tensors(rng, FLOATS, min_rank=1), masked]:
        if op == "Softmax":
            yield Case([x], cast(np.exp(log_softmax(x)), x.dtype), ulps=8)
        else:
            yield Case([x], cast(log_softmax(x), x.dtype), ulps_of_largest=3)
    x = np.float32([0, np.nan, 1])
    yield Case([x], x * np.nan, differs="with oneDNN, a NaN does not spread along its row")


@cases("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits")
def losses(rng, op):
    for x in batches(rng):
        rows, classes = x.shape
        if op.startswith("Sparse"):
            labels = indices(rng, rng.integers(0, classes, rows))
            weights = labels[:, None] == np.arange(classes)
        else:
            labels = cast(rng.dirichlet(np.ones(classes), rng.choice([1, rows])), x.dtype)
            weights = wide(labels)
        logs = log_softmax(x)
        expected = [-(weights * logs).sum(1), np.exp(logs) - weights]
        yield Case([x, labels], [cast(y, x.dtype) for y in expected], ulps_of_largest=8)
