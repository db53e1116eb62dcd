"""Arithmetic, functions, comparisons and Cast."""

import functools
import itertools

import numpy as np

from .table import (
    ANY,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    WIDE_FLOATS,
    Case,
    broadcastable,
    cases,
    cast,
    tensors,
    values,
    wide,
)

SPECIAL = [0.0, -0.0, 1e-30, -1e-30, 1e-4, 1, -1, 20, -20, 88.5, -87, 200, -200, np.inf, -np.inf]


def divide(x, y):
    if x.dtype not in INTEGERS:
        return x / y
    return (x - np.fmod(x, y)) // y


ARITHMETIC = {
    "Add": (np.add, NUMBERS),
    "AddV2": (np.add, NUMBERS),
    "Sub": (np.subtract, NUMBERS),
    "Mul": (np.multiply, NUMBERS),
    "Div": (divide, NUMBERS),
    "RealDiv": (divide, NUMBERS),
    "Maximum": (np.maximum, REALS),
    "Minimum": (np.minimum, REALS),
}
COMPARISONS = {
    "Less": (np.less, REALS),
    "LessEqual": (np.less_equal, REALS),
    "Greater": (np.greater, REALS),
    "GreaterEqual": (np.greater_equal, REALS),
    "Equal": (np.equal, ANY),
    "NotEqual": (np.not_equal, ANY),
}
FUNCTIONS = {
    "Neg": (np.negative, FLOATS + SIGNED + COMPLEX),
    "Square": (np.square, NUMBERS),
    "Sqrt": (np.sqrt, FLOATS),
    "Exp": (np.exp, FLOATS),
    "Log": (np.log, FLOATS),
    "Tanh": (np.tanh, FLOATS),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), FLOATS),
    "Relu": (lambda x: np.maximum(x, 0), REALS),
}
GRADIENTS = {
    "ReluGrad": (lambda dy, x: dy * (x > 0), REALS),
    "TanhGrad": (lambda y, dy: dy * (1 - y**2), FLOATS),
    "SigmoidGrad": (lambda y, dy: dy * y * (1 - y), FLOATS),
}


def operands(rng, dtypes):
    for x in tensors(rng, dtypes):
        dtype = x.dtype.type
        yield x, values(rng, x.shape, dtype)
        yield [values(rng, broadcastable(rng, x.shape), dtype) for _ in range(2)]
    for shapes in [[(90, 1), (1, 300)], [(), (9000,)], [(9000,), ()], [(50, 1, 3), (70, 1)]]:
        yield [values(rng, shape, np.float32) for shape in shapes]
    special = np.float32([0, 1, -1, np.inf, -np.inf, np.nan])
    yield special[:, None], special


@cases(*ARITHMETIC)
def arithmetic(rng, op):
    function, dtypes = ARITHMETIC[op]
    for x, y in operands(rng, dtypes):
        if function is divide and y.dtype in INTEGERS:
            y = cast(y >> (4 * y.itemsize), y.dtype)
            y[(y == 0) | (cast(y, np.int64) == -1)] = 3
        ulps = 4 if x.dtype in COMPLEX else 0
        yield Case([x, y], cast(function(wide(x), wide(y)), x.dtype), ulps=ulps)


@cases(*COMPARISONS)
def comparisons(rng, op):
    function, dtypes = COMPARISONS[op]
    for x, y in operands(rng, dtypes):
        if x.shape == y.shape:
            y = np.where(values(rng, x.shape, np.bool_), x, y)
        yield Case([x, y], function(wide(x), wide(y)))
    if function in (np.equal, np.not_equal):
        attrs = {"incompatible_shape_error": False}
        yield Case([np.ones(2), np.ones(3)], op == "NotEqual", attrs)
        yield Case([np.ones(2), np.ones(1)], np.full(2, op == "Equal"), attrs)


@cases(*FUNCTIONS)
def functions(rng, op):
    function, dtypes = FUNCTIONS[op]
    sweeps = [np.linspace(-87, 88, 5001), np.geomspace(1e-15, 1e15, 1001), [*SPECIAL, np.nan]]
    for x in [*tensors(rng, dtypes), *map(np.float32, sweeps)]:
        yield Case([x], cast(function(wide(x)), x.dtype), ulps=3 if x.itemsize > 2 else 1)


@cases("Exp")
def exponentials_reach_the_subnormal_numbers(rng):
    x = np.float32(rng.uniform(-105, -87, 100))
    yield Case([x], np.float32(np.exp(wide(x))), ulps=2, differs="it flushes subnormal numbers")


@cases("Log")
def logarithms_are_precise_near_one_and_at_both_ends(rng):
    x = np.float32([*(1 + rng.normal(size=200) * np.geomspace(1e-7, 0.2, 200)), 3.4e38, 1.2e-38])
    yield Case([x], np.float32(np.log(wide(x))), ulps=2)
    x = np.float32(np.geomspace(2e-45, 1e-38, 100))
    yield Case([x], np.float32(np.log(wide(x))), ulps=2, differs="it flushes subnormal numbers")


@cases(*GRADIENTS)
def gradients(rng, op):
    function, dtypes = GRADIENTS[op]
    for x in tensors(rng, dtypes):
        y = values(rng, x.shape, x.dtype.type)
        yield Case([x, y], cast(function(wide(x), wide(y)), x.dtype), ulps_of_largest=2)
    x = np.float32([0, 0.5])
    yield Case([x + 2, x], function(x + 2, x))


@cases("AddN")
def add_n(rng):
    for x in tensors(rng, NUMBERS):
        terms = [x] + [values(rng, x.shape, x.dtype.type) for _ in range(rng.integers(5))]
        total = functools.reduce(np.add, map(wide, terms))
        yield Case([terms], cast(total, x.dtype), ulps_of_largest=3)


@cases("SelectV2")
def select(rng):
    for t, e in operands(rng, ANY):
        shape = broadcastable(rng, np.broadcast_shapes(t.shape, e.shape))
        condition = values(rng, shape, np.bool_)
        yield Case([condition, t, e], np.where(condition, t, e))


@cases("Cast")
def casts(rng):
    for source, target in itertools.product([*NUMBERS, np.bool_], repeat=2):
        x = values(rng, [37], source)
        if source not in INTEGERS and target in INTEGERS:
            x = cast(np.abs(wide(x)) * 20 if target not in SIGNED else wide(x) * 20, source)
        x[0] = 0
        exact = wide(x) if target in [*COMPLEX, np.bool_] else wide(x).real
        yield Case([x], cast(exact, target), {"DstT": target})
    for x in tensors(rng, [np.uint8]):
        yield Case([x], cast(x, np.float32), {"DstT": np.float32})


@cases("Cast")
def casts_saturate(rng):
    for source, target in itertools.product(WIDE_FLOATS, INTEGERS):
        low, high = np.iinfo(target).min, np.iinfo(target).max
        x = source([np.nan, -np.inf, -1e30, low, high + 1, 1e30, np.inf])
        expected = np.array([0, low, low, low, high, high, high], target)
        yield Case([x], expected, {"DstT": target}, differs="it leaves this unspecified")


@cases("Cast")
def casts_truncate(rng):
    for source, bits, target, dropped in [
        (np.float64, np.uint64, np.float32, 29),
        (np.float32, np.uint32, np.float16, 13),
        (np.float32, np.uint32, FLOATS[3], 16),
    ]:
        x = source(rng.uniform(0.5, 9, 50) * rng.choice([-1, 1], 50))
        expected = (x.view(bits) >> dropped << dropped).view(source)
        yield Case([x], cast(expected, target), {"DstT": target, "Truncate": True})
