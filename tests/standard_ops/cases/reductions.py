"""The reductions, ArgMax and UnsortedSegmentSum."""

import math

import numpy as np

from .table import (
    INTEGERS,
    NUMBERS,
    REALS,
    Case,
    cases,
    cast,
    coin,
    index_type,
    indices,
    some_axis,
    tensors,
    wide,
)


def reduce(op, x, axes, keep_dims):
    options = {"axis": tuple(axes), "keepdims": keep_dims}
    is_integer = x.dtype in INTEGERS
    if op == "Max":
        return wide(x).max(initial=np.iinfo(x.dtype).min if is_integer else -np.inf, **options)
    if op == "Min":
        return wide(x).min(initial=np.iinfo(x.dtype).max if is_integer else np.inf, **options)
    total, count = wide(x).sum(**options), math.prod(x.shape[axis] for axis in axes)
    if op == "Sum":
        return total
    return np.sign(total) * (abs(total) // max(count, 1)) if is_integer else total / count


@cases("Sum", "Mean", "Max", "Min")
def reductions(rng, op):
    def case(x, axes, keep_dims=False):
        expected = cast(reduce(op, x, np.ravel(axes).astype(int), keep_dims), x.dtype)
        ulps = 0 if op in ("Max", "Min") else 8 if x.itemsize > 2 else 1
        if x.dtype.kind == "c":
            ulps *= 4  # Two parts, each added up in longer runs than a real's.
        inputs = [x, indices(rng, axes)]
        return Case(inputs, expected, {"keep_dims": keep_dims}, ulps_of_largest=ulps)

    for x in tensors(rng, NUMBERS if op == "Sum" else REALS):
        if op == "Mean" and x.dtype in INTEGERS:
            x = cast(x >> (8 * x.itemsize - 4), x.dtype)
        for _ in range(2):
            axes = rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)]
            yield case(x, axes - x.ndim * rng.integers(2, size=len(axes)), coin(rng))
    for shape in [(70001,), (3, 9000), (17000, 3), (130, 2100), (0, 3)]:
        x = np.float32(rng.uniform(1, 2, shape))
        yield case(x, 0)
        yield case(x, -1)
    yield case(np.zeros((0, 3), np.int32), 0)
    yield case(np.where(np.eye(70, 69), np.nan, np.float32(1)), 1)
    yield case(np.full(9, 2**31 - 1, np.int32), 0)


@cases("Prod", "All", "Any")
def products_and_truths(rng, op):
    function = {"Prod": np.prod, "All": np.all, "Any": np.any}[op]
    for x in tensors(rng, REALS if op == "Prod" else [np.bool_]):
        if x.dtype.kind == "b":
            x = np.asarray(rng.random(x.shape) < (0.9 if op == "All" else 0.1))
        elif x.dtype not in INTEGERS:
            x = cast(np.sign(wide(x)) * (1 + wide(x) / 64), x.dtype)
        axes, keep_dims = rng.permutation(x.ndim)[: rng.integers(min(x.ndim, 2) + 1)], coin(rng)
        expected = cast(function(wide(x), axis=tuple(axes), keepdims=keep_dims), x.dtype)
        ulps = 4 * math.sqrt(x.size) if x.itemsize > 2 else 1
        yield Case([x, indices(rng, axes)], expected, {"keep_dims": keep_dims}, ulps=ulps)


@cases("ArgMax")
def arg_max(rng):
    for x in tensors(rng, [*REALS, np.bool_], min_rank=1):
        axis, dtype = some_axis(rng, x.ndim) if x.size else 0, index_type(rng)
        expected = cast(wide(x).argmax(axis), dtype)
        yield Case([x, indices(rng, axis)], expected, {"output_type": dtype})
    x = np.float32([[1, 3, 3], [np.nan, 2, 1], [1, np.nan, 0], [-np.inf] * 3])
    yield Case([x, np.int32(1)], np.int64([1, 1, 0, 0]))
    attrs = {"output_type": np.uint16}
    yield Case([x[0], np.int16(0)], np.uint16(1), attrs, differs="it misreads an int16 axis")


@cases("UnsortedSegmentSum")
def segment_sums(rng):
    for x in tensors(rng, NUMBERS, min_rank=1):
        rank, segments = 1 if x.size > 5000 else rng.integers(1, x.ndim + 1), rng.integers(1, 9)
        ids = indices(rng, rng.integers(-1, segments, x.shape[:rank]))
        sums = [wide(x)[ids == segment].sum(0) for segment in range(segments)]
        yield Case([x, ids, indices(rng, segments)], cast(sums, x.dtype), ulps_of_largest=8)
