"""The random ops, from a generator of our own on Python's integers."""

import itertools
import math

import ml_dtypes
import numpy as np

from .table import FLOATS, Case, cases, cast, indices, tensors

WORD = 2**32


def philox(counter, key):
    """Philox4x32-10: four words from a counter of 128 bits and a key of 64."""
    x = [counter // WORD**i % WORD for i in range(4)]
    for step in range(10):
        k0, k1 = (key + step * 0x9E3779B9) % WORD, (key // WORD + step * 0xBB67AE85) % WORD
        high0, low0 = divmod(0xD2511F53 * x[0], WORD)
        high1, low1 = divmod(0xCD9E8D57 * x[2], WORD)
        x = [high1 ^ x[1] ^ k0, low1, high0 ^ x[3] ^ k1, low0]
    return x


def uniforms(dtype, counter, key):
    words = itertools.chain.from_iterable(philox(i, key) for i in itertools.count(counter))
    one = 2 ** int(ml_dtypes.finfo(dtype).nmant)
    for word in words:
        yield (word * WORD + next(words) if dtype is np.float64 else word) % one / one


def normals(dtype, counter, key):
    stream = uniforms(np.float64 if dtype is np.float64 else np.float32, counter, key)
    for u in stream:
        radius, angle = math.sqrt(-2 * math.log(max(u, 1e-7))), 2 * math.pi * next(stream)
        yield from (radius * math.sin(angle), radius * math.cos(angle))


def truncated_normals(dtype, counter, key):
    """Each group of elements has 64 blocks of the stream to itself for each of them."""
    group = 2 if dtype is np.float64 else 4
    for start in itertools.count(counter, 64 * group):
        yield from itertools.islice((x for x in normals(dtype, start, key) if abs(x) < 2), group)


DISTRIBUTIONS = {
    "RandomUniform": uniforms,
    "RandomStandardNormal": normals,
    "TruncatedNormal": truncated_normals,
}


@cases(*DISTRIBUTIONS)
def draws(rng, op):
    for x in tensors(rng, FLOATS):
        shape, dtype = x.shape if x.size < 3000 else (3001,), x.dtype.type
        seed, seed2 = rng.integers(1, 2**62, 2).tolist()
        stream = DISTRIBUTIONS[op](dtype, seed2 * WORD**2, seed)
        expected = cast(np.fromiter(stream, float, math.prod(shape)).reshape(shape), dtype)
        attrs = {"dtype": dtype, "seed": seed, "seed2": seed2}
        ulps = 0 if op == "RandomUniform" else 8
        yield Case([indices(rng, shape)], expected, attrs, ulps_of_largest=ulps)
