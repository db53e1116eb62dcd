"""The ops that tell about shapes, and that make and rearrange tensors."""

import itertools

import numpy as np

from .table import (
    ANY,
    FLOATS,
    WIDE_FLOATS,
    Case,
    as_arrays,
    broadcastable,
    cases,
    cast,
    coin,
    index_type,
    indices,
    some_axis,
    tensors,
    values,
)


@cases("Identity", "StopGradient", "ZerosLike", "OnesLike")
def likes(rng, op):
    for x in tensors(rng, ANY[:-1] if op == "OnesLike" else ANY):
        zero = b"" if x.dtype == object else 0
        made = {"ZerosLike": np.full_like(x, zero), "OnesLike": np.ones_like(x)}
        yield Case([x], made.get(op, x))


@cases("Const")
def constants(rng):
    for x in tensors(rng, ANY):
        yield Case([], x, {"value": x, "dtype": x.dtype})


@cases("Shape", "Size", "Rank")
def measures(rng, op):
    for x in tensors(rng, ANY):
        attrs = {} if op == "Rank" else {"out_type": index_type(rng)}
        measure = {"Shape": x.shape, "Size": x.size, "Rank": x.ndim}[op]
        yield Case([x], np.array(measure, attrs.get("out_type", np.int32)), attrs)


@cases("Reshape")
def reshapes(rng):
    for x in tensors(rng, ANY):
        shape = rng.permutation([*x.shape, 1])
        expected = x.reshape(shape)
        if x.size and coin(rng):
            shape[rng.integers(len(shape))] = -1
        yield Case([x, indices(rng, shape)], expected)
    yield Case([np.ones((0, 6)), np.int32([-1, 3])], np.ones((0, 3)))
    yield Case([np.ones((0, 6)), np.int32([0, -1, 3])], np.ones((0, 2, 3)))
    yield Case([np.ones((1, 1)), np.int32([])], np.ones(()))


@cases("ExpandDims", "Squeeze")
def unit_axes(rng, op):
    for x in tensors(rng, ANY):
        axis = some_axis(rng, x.ndim + 1)
        expanded = np.expand_dims(x, axis)
        if op == "ExpandDims":
            yield Case([x, indices(rng, axis)], expanded)
        else:
            yield Case([expanded], x, {"squeeze_dims": [axis]})
            yield Case([expanded], x.squeeze())


@cases("Transpose")
def transposes(rng):
    for x in tensors(rng, ANY):
        for order in itertools.permutations(range(3)) if x.ndim == 3 else [rng.permutation(x.ndim)]:
            yield Case([x, indices(rng, order)], x.transpose(order))
    x = values(rng, (150, 131), np.float32)
    yield Case([x, np.int32([-1, 0])], x.T, differs="a negative axis aborts it")


@cases("InvertPermutation")
def inversions(rng):
    for count in range(9):
        order = indices(rng, rng.permutation(count))
        yield Case([order], cast(np.argsort(order), order.dtype))


@cases("ConcatV2", "ConcatOffset")
def concatenations(rng, op):
    for x in tensors(rng, ANY, min_rank=1):
        axis = some_axis(rng, x.ndim)
        cuts = np.sort(rng.integers(0, x.shape[axis] + 1, rng.integers(1, 4)))
        parts = np.split(x, cuts, axis)
        if op == "ConcatV2":
            yield Case([parts, indices(rng, axis)], x)
        else:
            shapes = list(indices(rng, [part.shape for part in parts]))
            starts = np.outer([0, *cuts], np.eye(x.ndim)[axis])
            yield Case([np.int32(axis), shapes], list(cast(starts, shapes[0].dtype)))


@cases("Pack", "Unpack")
def stacks(rng, op):
    for x in tensors(rng, ANY):
        parts = [values(rng, x.shape, x.dtype.type) for _ in range(rng.integers(1, 4))]
        axis = some_axis(rng, x.ndim + 1)
        if op == "Pack":
            yield Case([parts], np.stack(parts, axis), {"axis": axis})
        else:
            yield Case([np.stack(parts, axis)], parts, {"num": len(parts), "axis": axis})


@cases("Slice")
def slices(rng):
    for x in tensors(rng, ANY, min_rank=1):
        begin = rng.integers(0, np.add(x.shape, 2) // 2)
        end = rng.integers(np.minimum(begin + 1, x.shape), np.add(x.shape, 1))
        size = np.where(end == x.shape, -1, end - begin)
        yield Case([x, *indices(rng, [begin, size])], x[tuple(map(slice, begin, end))])
    yield Case([np.ones(3), np.int32([3]), np.int32([0])], np.ones(0))


@cases("Pad")
def pads(rng):
    for x in tensors(rng, ANY, min_rank=1):
        paddings = indices(rng, rng.integers(0, 3, (x.ndim, 2)))
        expected = np.full(x.shape + paddings.sum(1), b"" if x.dtype == object else 0, x.dtype)
        expected[tuple(map(slice, paddings[:, 0], paddings[:, 0] + x.shape))] = x
        yield Case([x, paddings], expected, differs="it pads at most 6 axes" * (x.ndim > 6))


def random_index(rng, shape):
    """A basic index of NumPy's."""

    def entry(size):
        if size and rng.random() < 0.25:
            return some_axis(rng, size)
        step = int(rng.choice([1, 1, 2, 3, -1, -2]))
        ends = sorted(rng.integers(0, size + 2, 2).tolist(), reverse=step < 0)
        return slice(*(rng.choice([None, at, at - size]) for at in ends), step)

    index = [entry(size) for size in shape]
    first, last = np.sort(rng.integers(0, len(shape) + 1, 2))
    index[first:last] = [...]
    if coin(rng):
        index.insert(rng.integers(len(index) + 1), None)
    return tuple(index)


def encode(rng, index):
    """The inputs and attrs that spell the index, less an ellipsis at its end."""
    index = index[:-1] if index[-1] is ... and len(index) > 1 else index
    cuts = [
        e if isinstance(e, slice) else slice(e if isinstance(e, int) else 0, 0, 1) for e in index
    ]
    bits = {
        "begin_mask": [cut.start is None for cut in cuts],
        "end_mask": [cut.stop is None for cut in cuts],
        "ellipsis_mask": [entry is ... for entry in index],
        "new_axis_mask": [entry is None for entry in index],
        "shrink_axis_mask": [isinstance(entry, int) for entry in index],
    }
    masks = {name: sum(bit << i for i, bit in enumerate(mask)) for name, mask in bits.items()}
    return indices(rng, [(cut.start or 0, cut.stop or 0, cut.step) for cut in cuts]).T, masks


@cases("StridedSlice", "StridedSliceGrad")
def strided_slices(rng, op):
    for x in tensors(rng, ANY, min_rank=1):
        for index in [random_index(rng, x.shape) for _ in range(3)]:
            bounds, masks = encode(rng, index)
            if op == "StridedSlice":
                yield Case([x, *bounds], x[index], masks)
            else:
                expected = np.full_like(x, b"" if x.dtype == object else 0)
                expected[index] = x[index]
                yield Case([np.array(x.shape, bounds.dtype), *bounds, x[index]], expected, masks)


@cases("GatherV2")
def gathers(rng):
    for x in tensors(rng, ANY, min_rank=1):
        axis = int(rng.integers(x.ndim)) if x.size else 0
        taken = indices(rng, rng.integers(0, x.shape[axis], rng.integers(0, 5, rng.integers(3))))
        expected = as_arrays(x.take(taken, axis))
        yield Case([x, taken, indices(rng, axis - x.ndim * coin(rng))], expected)
        if axis > 0:
            taken = indices(rng, rng.integers(0, x.shape[axis], (len(x), 3)))
            expected = np.stack([a.take(i, axis - 1) for a, i in zip(x, taken, strict=True)])
            yield Case([x, taken, np.int32(axis)], expected, {"batch_dims": 1})
    yield Case([np.arange(5.0), np.int16([4, 1]), np.int32(0)], np.float64([4, 1]))


@cases("Fill", "BroadcastTo")
def repetitions(rng, op):
    for x in tensors(rng, ANY):
        part = values(rng, () if op == "Fill" else broadcastable(rng, x.shape), x.dtype.type)
        shape = indices(rng, x.shape)
        yield Case([shape, part] if op == "Fill" else [part, shape], np.broadcast_to(part, x.shape))


@cases("Range")
def ranges(rng):
    for dtype in [*WIDE_FLOATS, np.int32, np.int64] * 6:
        unit = 0.25 if dtype in FLOATS else 1
        start, step = unit * rng.integers(-50, 50), unit * rng.choice([-7, -1, 1, 2, 5])
        limit = start + unit * np.sign(step) * rng.integers(0, 40)
        yield Case(list(dtype([start, limit, step])), np.arange(start, limit, step, dtype))
    bounds, expected = np.int64([-(2**63), 2**63 - 1, 2**62]), np.arange(-2, 2) * 2**62
    yield Case(list(bounds), expected, differs="the distance overflows")


@cases("BroadcastGradientArgs")
def broadcast_axes(rng):
    for _ in range(40):
        shape, dtype = tuple(rng.integers(1, 4, rng.integers(5))), index_type(rng)
        shapes = [broadcastable(rng, shape) for _ in range(2)]
        rank = max(map(len, shapes)) if shapes[0] != shapes[1] else 0
        padded = [np.array([1] * rank + list(s))[len(s) :] for s in shapes]
        yield Case([dtype(s) for s in shapes], [dtype(np.flatnonzero(s == 1)) for s in padded])
