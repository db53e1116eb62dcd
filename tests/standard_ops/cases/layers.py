"""Batches of products, Einsum, batch normalisation and resizing."""

import itertools

import numpy as np

from .table import FLOATS, Case, broadcastable, cases, cast, values, wide

PRODUCT_TYPES = [*FLOATS, np.int32, np.int64]


def tolerance(x):
    return {"ulps_of_largest": 30 if x.itemsize > 2 else 2}


@cases("BatchMatMulV2")
def batches_of_products(rng):
    sizes = [(rng.integers(1, 5, rng.integers(4)), rng.integers(1, 20, 3)) for _ in range(48)]
    sizes += [((8,), (70, 64, 130)), ((2, 0), (2, 3, 4)), ((5,), (2, 0, 3)), ((6,), (3, 600, 1))]
    turns = itertools.cycle(itertools.product([False, True], repeat=2))
    for i, (batch, (m, k, n)) in enumerate(sizes):
        dtype = PRODUCT_TYPES[i // 4 % 6] if i < 24 else np.float32
        x = values(rng, (*broadcastable(rng, tuple(batch)), m, k), dtype)
        y = values(rng, (*(broadcastable(rng, tuple(batch)) if i < 48 else batch), k, n), dtype)
        attrs = dict(zip(["adj_x", "adj_y"], next(turns), strict=True))
        inputs = [
            v.mT.copy() if turn else v for v, turn in zip((x, y), attrs.values(), strict=True)
        ]
        yield Case(inputs, cast(wide(x) @ wide(y), dtype), attrs, **tolerance(x))


EQUATIONS = [
    *("ij->ji", "ii->i", "ii->", "ijk->j", "...i->i...", "->", "i,i->", "i,j->ji", ",i->i"),
    *("ij,jk->ik", "ij,kj->ki", "abc,cde->abde", "abcd,cde->abe", "aecd,abcd->acbe"),
    *("acbe,aecd->abcd", "iij,jk->ik", "ij,kl->il", "...ij,...jk->...ik", "i...j,j->...i"),
    "Ab, bC -> AC",
]


@cases("Einsum")
def equations(rng):
    for equation, dtype in itertools.product(EQUATIONS, [np.float32, np.float64, np.int32]):
        low = 0 if dtype is np.int32 and rng.random() < 0.3 else 1
        sizes = {label: rng.integers(low, 6) for label in equation}
        inputs = []
        for term in equation.replace(" ", "").split("->")[0].split(","):
            before, dots, after = term.partition("...")
            middle = broadcastable(rng, (2, 3)) if dots else ()
            shape = (*map(sizes.get, before), *middle, *map(sizes.get, after))
            inputs.append(values(rng, shape, dtype))
        expected = cast(np.einsum(equation, *map(wide, inputs)), dtype)
        differs = "it takes no spaces" * (" " in equation)
        yield Case([inputs], expected, {"equation": equation}, ulps_of_largest=30, differs=differs)
    x = values(rng, (3, 4), np.float16)
    yield Case([[x, x]], cast(wide(x) @ wide(x).T, x.dtype), {"equation": "ij,kj->ik"}, ulps=1)
    yield Case([[np.arange(3.0)]], np.diag(np.arange(3.0)), {"equation": "i->ii"})


@cases("FusedBatchNormV3")
def batch_norms(rng):
    settings = [(False, 1.0), (True, 1.0), (True, 0.25)]
    formats = ["NHWC", "NCHW", "NDHWC", "NCDHW"]
    for (is_training, factor), form in itertools.product(settings, formats):
        x = values(rng, rng.integers(2, 6, len(form)), np.float32)
        axis = form.index("C")
        scale, offset, mean = values(rng, (3, x.shape[axis]), np.float32)
        variance = np.float32(rng.uniform(0.5, 2, x.shape[axis]))
        rows = np.moveaxis(wide(x), axis, -1)
        used = moved = mean, variance
        if is_training:
            flat = rows.reshape(-1, x.shape[axis])
            used, own = (flat.mean(0), flat.var(0)), (flat.mean(0), flat.var(0, ddof=1))
            moved = [(1 - factor) * old + factor * new for old, new in zip(moved, own, strict=True)]
        y = np.moveaxis((rows - used[0]) * scale / np.sqrt(used[1] + 0.01) + offset, -1, axis)
        attrs = {"is_training": is_training, "exponential_avg_factor": factor, "epsilon": 0.01}
        yield Case(
            [x, scale, offset, mean, variance],
            [cast(result, np.float32) for result in (y, *moved, *used, 0)],
            {**attrs, "data_format": form},
            ulps_of_largest=30,
            compared=3,
        )


def places(old, new, mode):
    """Where each output pixel lies in the input, with the rounding errors of float."""
    end, half = int(mode == "align_corners" and new > 1), 0.5 * (mode == "half_pixel_centers")
    return np.float32(np.arange(new) + half) * (np.float32(old - end) / np.float32(new - end)), half


@cases("ResizeBilinear", "ResizeNearestNeighbor")
def resizings(rng, op):
    modes = ["", "align_corners", "half_pixel_centers"]
    for mode, dtype in itertools.product(
        modes, [*[np.float32] * 8, np.float64, np.uint8, np.int32]
    ):
        x = values(rng, (*rng.integers(1, 9, 3), rng.choice([1, 3, 40])), dtype)
        size = np.int32(rng.integers(1, 20, 2))
        y = np.float64(x) if op == "ResizeBilinear" else x
        for axis in (1, 2):
            at, half = places(x.shape[axis], size[axis - 1], mode)
            if op == "ResizeBilinear":
                grid = np.arange(x.shape[axis])
                weights = np.array([np.interp(at - half, grid, row) for row in np.eye(len(grid))])
                y = np.moveaxis(np.moveaxis(y, axis, -1) @ weights, -1, axis)
            else:
                nearest = np.floor(np.float64(at) + 0.5 * (mode == "align_corners")).astype(int)
                y = y.take(nearest, axis, mode="clip")
        expected = np.float32(y) if op == "ResizeBilinear" else y
        yield Case([x, size], expected, {mode: True} if mode else {}, ulps_of_largest=16)
