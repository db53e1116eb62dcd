"""Tensor: an edge of a graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from opforge import _core, _library, errors

if TYPE_CHECKING:
    from opforge._graph import Graph, Operation


def _operator(op: str, *, reflected: bool = False) -> Callable[..., Tensor]:
    def apply(*operands: Any) -> Tensor:
        if op == "real_div" and "int" in _core.type_name(operands[0]):
            raise errors.ArgumentTypeError(
                f"`/` would drop the fraction, as {operands[0]!r} holds integers. Use "
                "opforge.ops.cast first, or opforge.ops.real_div to round towards zero."
            )
        function = getattr(_library.standard_library(), op)
        result: Tensor = function(*(operands[::-1] if reflected else operands))
        return result

    return apply


class Tensor(_core.Output):
    """One output of a node. It has a value only during a `Session.run`.

    Arithmetic and ordering add standard ops to its graph. `==` compares identity, so that a tensor
    can be a key of a dict.
    """

    __slots__ = ("__weakref__", "op")

    def __init__(self, op: Operation, value_index: int) -> None:
        super().__init__(op._handle, value_index)
        self.op = op

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def name(self) -> str:
        """The tensor's name, as in "MatMul_1:0"."""
        return f"{self.op.name}:{self.value_index}"

    def __repr__(self) -> str:
        dtype = _core.type_name(self)
        return f"<opforge.Tensor {self.name!r} shape={self.shape} dtype={dtype}>"

    def _refuse_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise errors.ArgumentTypeError(
            f"{self!r} is part of a graph, and has a value only in Session.run."
        )

    __bool__ = __array__ = _refuse_value
    # Makes `array + tensor` call __radd__. Otherwise NumPy would add the tensor to each element.
    __array_ufunc__ = None

    __add__ = _operator("add_v2")
    __radd__ = _operator("add_v2", reflected=True)
    __sub__ = _operator("sub")
    __rsub__ = _operator("sub", reflected=True)
    __mul__ = _operator("mul")
    __rmul__ = _operator("mul", reflected=True)
    __truediv__ = _operator("real_div")
    __rtruediv__ = _operator("real_div", reflected=True)
    __matmul__ = _operator("mat_mul")
    __rmatmul__ = _operator("mat_mul", reflected=True)
    __neg__ = _operator("neg")
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
