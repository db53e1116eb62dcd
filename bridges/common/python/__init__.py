"""What the bridges to other frameworks share. None of this imports a framework.

Element types have NumPy's names, plus "string". A shape is None if its rank is unknown, or else a
tuple with None for each unknown size.
"""

from opforge._bridge.gradient import Gradient, trace_gradient
from opforge._bridge.library import Bridge, BridgedLibrary, library_of, needs
from opforge._bridge.names import Names
from opforge._bridge.op import DIFFERENTIABLE_TYPES, NUMERIC_TYPES, Argument, Attr, Op
from opforge._bridge.shapes import Shape, SizeAlgebra, is_known
from opforge._bridge.use import Use, grouped

__all__ = [
    "DIFFERENTIABLE_TYPES",
    "NUMERIC_TYPES",
    "Argument",
    "Attr",
    "Bridge",
    "BridgedLibrary",
    "Gradient",
    "Names",
    "Op",
    "Shape",
    "SizeAlgebra",
    "Use",
    "grouped",
    "is_known",
    "library_of",
    "needs",
    "trace_gradient",
]
