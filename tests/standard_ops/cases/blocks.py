"""Splitting, repeating and padding tensors, blocks in the batch, masks and running sums."""

import numpy as np

from .table import (
    ANY,
    FLOATS,
    Case,
    cases,
    cast,
    coin,
    index_type,
    indices,
    some_axis,
    tensors,
    values,
    wide,
)


def zeros_like(x):
    return np.full_like(x, b"" if x.dtype == object else 0)


def padded(x, paddings, value):
    result = np.full(np.add(x.shape, np.sum(paddings, 1), dtype=int), value, x.dtype)
    result[(*(slice(a, a + size) for (a, _), size in zip(paddings, x.shape, strict=True)), ...)] = x
    return result


@cases("IdentityN", "EnsureShape")
def identities(rng, op):
    for x in tensors(rng, ANY):
        if op == "IdentityN":
            yield Case([[x, np.arange(3)]], [x, np.arange(3)])
        else:
            yield Case([x], x, {"shape": [size if coin(rng) else None for size in x.shape]})


@cases("Split", "SplitV")
def splits(rng, op):
    for x in tensors(rng, ANY, min_rank=1):
        axis = some_axis(rng, x.ndim)
        length = x.shape[axis]
        if op == "Split":
            count = int(rng.choice([n for n in range(1, 7) if length % n == 0]))
            yield Case([np.int32(axis), x], np.split(x, count, axis), {"num_split": count})
            continue
        cuts = np.sort(rng.integers(0, length + 1, rng.integers(3)))
        sizes = np.diff([0, *cuts, length])
        if coin(rng):
            sizes[rng.integers(len(sizes))] = -1
        inputs = [x, indices(rng, sizes), np.int32(axis)]
        yield Case(inputs, np.split(x, cuts, axis), {"num_split": len(sizes)})


@cases("Tile")
def tiles(rng):
    for x in tensors(rng, ANY):
        multiples = rng.choice([0, 1, 1, 1, 2, 2, 2, 3], x.ndim)
        yield Case([x, indices(rng, multiples)], np.tile(x, multiples))


@cases("PadV2", "MirrorPad")
def paddings(rng, op):
    for x in tensors(rng, ANY, min_rank=1):
        differs = "it takes fewer dimensions" * (x.ndim > 5)
        if op == "PadV2":
            amounts, value = rng.integers(0, 3, (x.ndim, 2)), values(rng, (), x.dtype.type)
            expected = padded(x, amounts, value)
            yield Case([x, indices(rng, amounts), value], expected, differs=differs)
        elif x.size:
            mode = str(rng.choice(["REFLECT", "SYMMETRIC"]))
            amounts = [rng.integers(0, min(size + (mode != "REFLECT"), 7), 2) for size in x.shape]
            expected = np.pad(x, amounts, mode.lower())
            yield Case([x, indices(rng, amounts)], expected, {"mode": mode}, differs=differs)


@cases("SpaceToBatchND", "BatchToSpaceND")
def blocks_in_the_batch(rng, op):
    for x in tensors(rng, [np.float32, np.int32, np.float64, np.uint8], min_rank=2):
        axes = int(rng.integers(1, min(x.ndim, 4)))
        block, before = rng.integers(1, 4, axes), rng.integers(0, 4, axes)
        margins = np.stack([before, -(before + x.shape[1 : axes + 1]) % block], 1)
        whole = padded(x, [(0, 0), *margins, *[(0, 0)] * (x.ndim - axes - 1)], 0)
        parts = [
            whole[(slice(None), *(slice(i, None, n) for i, n in zip(place, block, strict=True)))]
            for place in np.ndindex(*block)
        ]
        batched, arguments = np.concatenate(parts), [indices(rng, block), indices(rng, margins)]
        given, expected = (x, batched) if op == "SpaceToBatchND" else (batched, x)
        yield Case([given, *arguments], expected)


@cases("MatrixBandPart")
def bands(rng):
    for x in tensors(rng, ANY, min_rank=2):
        lower, upper = (rng.integers(-1, size + 1) for size in x.shape[-2:])
        above = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
        inside = ((lower < 0) | (-above <= lower)) & ((upper < 0) | (above <= upper))
        yield Case([x, *indices(rng, [lower, upper])], np.where(inside, x, zeros_like(x)))


@cases("OneHot")
def one_hots(rng):
    for dtype in ANY * 2:
        classes = rng.integers(-1, 6, rng.integers(1, 4, rng.integers(3)), index_type(rng))
        depth, axis = rng.integers(0, 6), int(rng.integers(-1, classes.ndim + 1))
        on, off = (values(rng, (), dtype) for _ in range(2))
        hot = np.moveaxis(classes[..., None] == np.arange(depth), -1, axis)
        yield Case([classes, np.int32(depth), on, off], np.where(hot, on, off), {"axis": axis})


@cases("Cumsum")
def running_sums(rng):
    for x in tensors(rng, [*FLOATS, np.int32, np.int64], min_rank=1):
        axis, attrs = some_axis(rng, x.ndim), {"exclusive": coin(rng), "reverse": coin(rng)}
        terms = np.flip(wide(x), axis) if attrs["reverse"] else wide(x)
        sums = np.cumsum(terms, axis) - (terms if attrs["exclusive"] else 0)
        expected = cast(np.flip(sums, axis) if attrs["reverse"] else sums, x.dtype)
        ulps = 30 if x.itemsize > 2 else 1
        yield Case([x, indices(rng, axis)], expected, attrs, ulps_of_largest=ulps)
