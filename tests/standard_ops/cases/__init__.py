"""Calls of every standard op on seeded random inputs, each with what NumPy says that it gives."""

from . import (
    arrays,
    blocks,
    elementwise,
    functions,
    layers,
    products,
    random,
    reductions,
    softmax,
    variables,
    windows,
)
from .table import TABLE, cases_for

__all__ = [
    "TABLE",
    "arrays",
    "blocks",
    "cases_for",
    "elementwise",
    "functions",
    "layers",
    "products",
    "random",
    "reductions",
    "softmax",
    "variables",
    "windows",
]
