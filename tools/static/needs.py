"""Which ops and element types a graph needs, read from the binary file that OpForge wrote."""

from collections.abc import Iterator
from dataclasses import dataclass, field

# These are the numbers of runtime/files/protobuf/graph_def.proto.
_FLOAT, _DOUBLE, _INT32, _UINT8, _INT64, _BOOL, _COMPLEX128 = 1, 2, 3, 4, 9, 10, 18


def _take_varint(rest: memoryview) -> tuple[int, memoryview]:
    size = 1 + next(i for i, byte in enumerate(rest) if byte < 0x80)
    return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(rest[:size])), rest[size:]


def _fields(rest: memoryview, *path: int) -> Iterator[memoryview]:
    """Yields the bytes of each field that these numbers lead to, through nested messages."""
    while rest:
        tag, rest = _take_varint(rest)
        size = 4
        if tag & 7 == 0:
            size = len(rest) - len(_take_varint(rest)[1])
        elif tag & 7 == 2:
            size, rest = _take_varint(rest)
        if tag >> 3 == path[0]:
            yield from _fields(rest[:size], *path[1:]) if path[1:] else [rest[:size]]
        rest = rest[size:]


@dataclass
class Needs:
    """It starts with what sessions add to any graph, and the types that kernels compute in."""

    ops: set[str] = field(default_factory=lambda: {"Const", "Identity"})
    types: set[int] = field(default_factory=lambda: {_FLOAT, _INT32, _INT64, _BOOL})
    product_types: set[int] = field(default_factory=lambda: {_FLOAT})  # Of matrix products.

    def add(self, graph: bytes) -> None:
        for node in _fields(memoryview(graph), 1):
            op = str(next(_fields(node, 2)), "utf-8")
            # A type takes one byte, alone or in a list.
            types = set[int]().union(*_fields(node, 5, 2, 6), *_fields(node, 5, 2, 1, 6))
            self.ops.add(op)
            self.types |= types
            if "MatMul" in op or op == "Einsum":
                self.product_types |= types
        if self.ops & {"All", "Any"}:
            self.types.add(_UINT8)
        if _COMPLEX128 in self.types or "Assert" in self.ops:
            self.types.add(_DOUBLE)
