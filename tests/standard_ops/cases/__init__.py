"""Calls of every standard op on seeded random inputs, each with what NumPy says that it gives."""

from . import arrays, elementwise, products, random, reductions, softmax, variables, windows
from .table import TABLE, cases_for

__all__ = [
    "TABLE",
    "arrays",
    "cases_for",
    "elementwise",
    "products",
    "random",
    "reductions",
    "softmax",
    "variables",
    "windows",
]
