"""Activations and other functions of one or two elements, and logic."""

import math

import numpy as np

from .elementwise import SPECIAL, operands
from .table import FLOATS, INTEGERS, WIDE_FLOATS, Case, cases, cast, tensors, wide

SELU_SCALE, SELU_ALPHA = 1.0507009873554804934, 1.6732632423543772848
UNARY = {
    "Relu6": lambda x: np.clip(x, 0, 6),
    "LeakyRelu": lambda x: np.where(x > 0, x, float(np.float32(0.2)) * x),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Selu": lambda x: SELU_SCALE * np.where(x < 0, SELU_ALPHA * np.expm1(x), x),
    "Softplus": lambda x: np.logaddexp(0, x),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Abs": np.abs,
    "Floor": np.floor,
    "Reciprocal": np.reciprocal,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Sin": np.sin,
    "Cos": np.cos,
    "Erf": np.vectorize(math.erf, [float]),
    "Erfc": np.vectorize(math.erfc, [float]),
}
WHOLE = [np.int32, np.int64]
BINARY = {
    "SquaredDifference": (lambda x, y: (x - y) ** 2, FLOATS + WHOLE),
    "Pow": (np.power, FLOATS),
    "DivNoNan": (lambda x, y: np.where(y == 0, 0, x / y), FLOATS),
    "FloorMod": (np.mod, WHOLE),
    "FloorDiv": (lambda x, y: x // y if x.dtype in WHOLE else np.floor(x / y), WIDE_FLOATS + WHOLE),
    "LogicalAnd": (np.logical_and, [np.bool_]),
    "LogicalOr": (np.logical_or, [np.bool_]),
}


@cases(*UNARY)
def unary(rng, op):
    for x in [*tensors(rng, FLOATS), np.float32(np.linspace(-9, 9, 5000))]:
        # Near zero, TensorFlow's exp(x) - 1 keeps few digits.
        errors = {"ulps": 5 if x.itemsize > 2 else 1, "ulps_of_largest": op in ("Elu", "Selu")}
        yield Case([x], cast(UNARY[op](wide(x)), x.dtype), **errors)
    x = np.float32([*SPECIAL, np.nan])
    differs = "it flushes subnormal numbers, and may drop a NaN"
    yield Case([x], np.float32(UNARY[op](wide(x))), ulps=5, differs=differs)
    if op == "LeakyRelu":
        yield Case([np.float32([-2, 3])], np.float32([-8, 3]), {"alpha": 4.0})


@cases(*BINARY)
def binary(rng, op):
    function, dtypes = BINARY[op]
    for x, y in operands(rng, dtypes):
        if x.dtype not in dtypes:
            x, y = (cast(np.nan_to_num(v).clip(-1, 99), dtypes[0]) for v in (x, y))
        if y.dtype in INTEGERS and op != "SquaredDifference":
            y = cast(y >> (4 * y.itemsize) | 2, y.dtype)
        # A quotient is rounded to its own type before it is rounded down.
        exact = function(x, y) if op == "FloorDiv" else function(wide(x), wide(y))
        differs = "it has other results for infinities" * (not np.isfinite(wide(y)).all())
        yield Case([x, y], cast(exact, x.dtype), ulps=2, differs=differs)


@cases("LogicalNot")
def negations(rng):
    for x in tensors(rng, [np.bool_]):
        yield Case([x], ~x)
