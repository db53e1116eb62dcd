"""Evaluates the sizes that a shape rule inferred, with a framework's own symbolic sizes."""

from collections.abc import Mapping, Sequence
from typing import Any

# A size is an int, None if it is unknown, or a framework's symbol.
Shape = tuple[Any, ...] | None

_CONSTANT, _INPUT, _OPERATION, _ATTR = 1, 2, 3, 5  # OF_SIZE_* in the C API.
_MERGE = 1  # OF_DIM_MERGE.


def is_known(shape: Shape) -> bool:
    return shape is not None and all(size is not None for size in shape)


def without_symbols(shape: Shape) -> Shape:
    return None if shape is None else tuple(n if isinstance(n, int) else None for n in shape)


class SizeAlgebra:
    """The operations on a framework's symbolic sizes that Python's operators do not cover."""

    def __init__(self, attrs: Mapping[str, Any] | None = None) -> None:
        self.attrs = attrs or {}  # Symbols for the attrs that have only example values.

    def depend_on(self, attrs: Sequence[str]) -> None:
        """Records that the result is valid only for the current values of these attrs."""

    def merge(self, a: Any, b: Any) -> Any:
        """Returns the common value of two sizes that must be equal."""
        return a

    def minimum(self, a: Any, b: Any) -> Any:
        return min(a, b)

    def maximum(self, a: Any, b: Any) -> Any:
        return max(a, b)

    def from_data(self) -> Any:
        """Returns a size that is known only after the op has run."""
        return None

    def evaluate(
        self,
        table: Sequence[tuple[Any, ...]],
        outputs: Sequence[Sequence[int] | None],
        inputs: Sequence[Any],
    ) -> list[Shape]:
        """Returns the output shapes, from _core.BoundSignature.infer's result and the inputs'."""
        sizes: list[Any] = []
        for origin, value, tensor, axis, operation, left, right in table:
            if origin == _CONSTANT:
                sizes.append(value)
            elif origin == _INPUT:
                sizes.append(None if inputs[tensor] is None else inputs[tensor][axis])
            elif origin == _ATTR:
                sizes.append(self.attrs[tensor])
            elif origin == _OPERATION:
                sizes.append(self._combine(operation, sizes[left], sizes[right]))
            else:
                sizes.append(None)
        for place in sorted({place for places in outputs for place in places or ()}):
            if sizes[place] is None:
                sizes[place] = self.from_data()
        return [None if places is None else tuple(sizes[i] for i in places) for places in outputs]

    def _combine(self, operation: int, a: Any, b: Any) -> Any:
        if a is None or b is None:
            return (b if a is None else a) if operation == _MERGE else None
        match operation:  # OF_DIM_* in the ABI.
            case 1:
                return self.merge(a, b)
            case 2:
                return a + b
            case 3:
                return a - b
            case 4:
                return a * b
            case 5 | 6:
                return a // b
            case 7:
                return self.minimum(a, b)
            case _:
                return self.maximum(a, b)
