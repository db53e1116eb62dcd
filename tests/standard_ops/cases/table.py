"""What a case is, and the random inputs that cases are made of."""

import dataclasses
import zlib

import ml_dtypes
import numpy as np

WIDE_FLOATS = [np.float32, np.float64]
FLOATS = [*WIDE_FLOATS, np.float16, ml_dtypes.bfloat16]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
INTEGERS = [*SIGNED, np.uint8, np.uint16, np.uint32, np.uint64]
REALS = FLOATS + INTEGERS
COMPLEX = [np.complex64, np.complex128]
NUMBERS = REALS + COMPLEX
ANY = [*NUMBERS, np.bool_, np.object_]

# For each op, the functions that make its cases from a random generator.
TABLE = {}


def cases(*ops):
    """Registers a generator of cases. One that serves several ops is told which."""

    def register(make):
        for op in ops:
            TABLE.setdefault(op, []).append(make if len(ops) == 1 else lambda r, op=op: make(r, op))
        return make

    return register


def cases_for(op):
    rng = np.random.default_rng(zlib.crc32(op.encode()))
    for make in TABLE[op]:
        with np.errstate(all="ignore"):
            yield from make(rng)


@dataclasses.dataclass
class Case:
    """`inputs` has an array, or a list of them, for each argument; `expected` for each output."""

    inputs: list
    expected: object
    attrs: dict = dataclasses.field(default_factory=dict)
    # The error allowed in a float, in epsilons of its own value and of the result's largest.
    ulps: float = 0
    ulps_of_largest: float = 0
    # How many leading inputs are the first values of variables. `expected` has their last values.
    variables: int = 0
    # Why TensorFlow gives something else, if it does.
    differs: str = ""
    # How many leading outputs have values that TensorFlow defines, if not all do.
    compared: int | None = None

    def __post_init__(self):
        self.inputs = [x if isinstance(x, list) else np.asarray(x) for x in self.inputs]
        self.expected = as_arrays(self.expected)

    def __str__(self):
        def describe(x):
            if isinstance(x, list):
                return [describe(item) for item in x]
            return f"{x.dtype}{list(x.shape)}" + (f"={x.tolist()}" if x.size <= 8 else "")

        return f"{describe(self.inputs)} {self.attrs}"

    def check(self, results, expected=None, slack=1):
        for actual, wanted in zip(results, expected or self.expected, strict=True):
            assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape), str(self)
            if wanted.dtype not in FLOATS + COMPLEX:
                np.testing.assert_array_equal(actual, wanted, err_msg=str(self))
                continue
            limits = ml_dtypes.finfo(wanted.dtype)
            unit, wanted = slack * float(limits.eps), wide(wanted)
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            rtol = self.ulps * unit
            atol = rtol * float(limits.tiny) + self.ulps_of_largest * unit * largest
            np.testing.assert_allclose(wide(actual), wanted, rtol, atol, err_msg=str(self))


def as_arrays(results):
    several = results if isinstance(results, list | tuple) else [results]
    return [np.asarray(x, object if isinstance(x, bytes) else None) for x in several]


def wide(x):
    """In double precision if it holds floats, for a reference that has no error to speak of."""
    if x.dtype in FLOATS + COMPLEX:
        return x.astype(np.complex128 if x.dtype in COMPLEX else np.float64)
    return x


def cast(x, dtype):
    return np.asarray(x).astype(dtype)


def values(rng, shape, dtype):
    """Integers span their type, and floats are normal."""
    shape = tuple(shape)
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    if dtype in COMPLEX:
        return cast(rng.normal(size=shape) + 1j * rng.normal(size=shape), dtype)
    if dtype is np.object_:
        return np.array([b"", b"a", b"a\0b", b"long" * 20], object)[rng.integers(0, 4, shape), ...]
    normal = rng.normal(size=shape)
    return cast(normal > 0 if dtype is np.bool_ else normal, dtype)


def tensors(rng, dtypes, min_rank=0):
    """Small tensors of each type, then an empty one, one of high rank, and some of many tiles."""
    for dtype in dtypes:
        for _ in range(max(2, 24 // len(dtypes))):
            yield values(rng, rng.integers(1, 7, rng.integers(min_rank, 5)), dtype)
    for shape in [(3, 0, 2), (2, 1, 2, 3, 1, 2, 2), (37, 1031), (70, 9, 67)]:
        yield values(rng, shape, dtypes[0])
    yield values(rng, (130, 71), dtypes[-1])


def broadcastable(rng, shape):
    """A shape that broadcasts to `shape`."""
    kept = shape[rng.choice([0, rng.integers(0, len(shape) + 1)]) :]
    return tuple(1 if rng.random() < 0.3 else size for size in kept)


def index_type(rng):
    return [np.int32, np.int64][rng.integers(2)]


def indices(rng, numbers):
    return np.array(numbers, index_type(rng))


def some_axis(rng, rank):
    return int(rng.integers(-rank, rank))


def coin(rng):
    return bool(rng.integers(2))
