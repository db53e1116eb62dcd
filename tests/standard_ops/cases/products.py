"""MatMul, BiasAdd and BiasAddGrad."""

import itertools

import numpy as np

from .table import COMPLEX, FLOATS, WIDE_FLOATS, Case, cases, cast, tensors, values, wide

TRANSPOSES = list(itertools.product([False, True], repeat=2))


def product(a, b, transpose_a=False, transpose_b=False, **options):
    inputs = [a.T.copy() if transpose_a else a, b.T.copy() if transpose_b else b]
    attrs = {"transpose_a": transpose_a, "transpose_b": transpose_b}
    return Case(inputs, cast(wide(a) @ wide(b), a.dtype), attrs, **options)


@cases("MatMul")
def random_shapes(rng):
    for dtype in [*FLOATS, *COMPLEX, np.int32, np.int64]:
        for transposes in TRANSPOSES * (12 if dtype in WIDE_FLOATS else 3):
            m, k, n = rng.integers(1, rng.choice([4, 20, 150], 3))
            a, b = values(rng, (m, k), dtype), values(rng, (k, n), dtype)
            yield product(a, b, *transposes, ulps_of_largest=30 if a.itemsize > 2 else 1)


@cases("MatMul")
def shapes_of_several_blocks(rng):
    shapes = [(150, 1100, 200), (7, 9000, 5), (80, 2100, 70), (1, 600, 300), (700, 30, 1)]
    for dtype, (m, k, n) in itertools.product(
        WIDE_FLOATS, [*shapes, (131, 5, 129), (20, 530, 650)]
    ):
        a, b = values(rng, (m, k), dtype), values(rng, (k, n), dtype)
        for transposes in TRANSPOSES:
            yield product(a, b, *transposes, ulps_of_largest=30)


@cases("MatMul")
def products_with_a_vector(rng):
    for dtype, transposes in itertools.product([*WIDE_FLOATS, np.int32, np.int64], TRANSPOSES):
        for size in [1, *rng.integers(2, 12, 2), 403]:
            depth = rng.integers(1, 200)
            matrix, vector = values(rng, (size, depth), dtype), values(rng, (depth, 1), dtype)
            yield product(matrix, vector, *transposes, ulps_of_largest=100)
            yield product(vector.T.copy(), matrix.T.copy(), *transposes, ulps_of_largest=100)


@cases("MatMul")
def exact_products(rng):
    # Every height and width of a tile.
    for n in range(1, 67):
        shapes = [(1 + n * 5 % 19, 3), (3, n)]
        yield product(*(np.float32(rng.integers(-9, 9, shape)) for shape in shapes))
    # These sums are exact in float, and not in half.
    yield product(*(np.float16(rng.integers(0, 9, shape)) for shape in [(5, 900), (900, 7)]))
    # An infinity stays in its own row and column.
    a, b = np.ones((10, 4), np.float32), np.ones((4, 5), np.float32)
    a[3, 1] = b[2, 0] = np.inf
    yield product(a, b)
    for m, k, n in [(0, 3, 4), (2, 0, 4), (2, 3, 0), (0, 0, 0)]:
        yield product(np.ones((m, k)), np.ones((k, n)))


@cases("BiasAdd", "BiasAddGrad")
def biases(rng, op):
    shapes = [(1, 1), (70, 63), (4, 64), (2, 3, 200), (40, 30, 30, 6), (5000, 65), (0, 3), (3, 0)]
    chosen = [values(rng, shape, np.float32) for shape in shapes]
    for x in [*tensors(rng, [*WIDE_FLOATS, np.int32, np.int64], min_rank=2), *chosen]:
        for data_format, axis in [("NHWC", -1), ("NCHW", 1)]:
            channels_last, attrs = np.moveaxis(x, axis, -1), {"data_format": data_format}
            if op == "BiasAdd":
                bias = values(rng, [x.shape[axis]], x.dtype.type)
                yield Case([x, bias], np.moveaxis(channels_last + bias, -1, axis), attrs)
            else:
                sums = wide(channels_last).sum(tuple(range(x.ndim - 1)))
                yield Case([x], cast(sums, x.dtype), attrs, ulps_of_largest=30)
