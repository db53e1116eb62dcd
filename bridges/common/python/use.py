"""Use: an op with its attrs and the types of its inputs."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from opforge import _core
from opforge._bridge.shapes import Shape, SizeAlgebra, without_symbols

if TYPE_CHECKING:
    from opforge._bridge.op import Argument, Op


# A gradient's steps, and for each input the number of its gradient, or None. Values are numbered in
# this order: the op's inputs, its outputs, the outputs' gradients, and then the outputs of each
# step in turn. A step is ((op name, argument sizes, input types, attrs), its inputs' numbers, its
# outputs' shapes). Last come the names of the attrs that the gradient function has read.
Trace = tuple[list[Any], list[int | None], list[str]]


def grouped(tensors: Iterable[Any], sizes: Iterable[int]) -> list[list[Any]]:
    """Splits a flat list into one list for each argument."""
    rest = iter(tensors)
    return [list(itertools.islice(rest, size)) for size in sizes]


class Use:
    """An op version with its attrs and input types, which together identify a kernel object."""

    def __init__(
        self,
        op: Op,
        argument_sizes: Iterable[int],
        input_types: Iterable[str],
        attrs: Mapping[str, Any],
    ) -> None:
        self.op = op
        self.argument_sizes = tuple(argument_sizes)
        self.input_types = tuple(input_types)
        self._handle = _core.BoundSignature(
            op.signature, self.argument_sizes, self.input_types, dict(attrs)
        )
        self.output_types = self._handle.output_types()
        self._key = (op, self.argument_sizes, self.input_types, self._handle.key())

    @property
    def outline(self) -> tuple[Any, ...]:
        """Equal for uses that differ only in the version of their op."""
        return self.op.name, *self._key[1:]

    @functools.cached_property
    def output_sizes(self) -> tuple[int, ...]:
        """The number of tensors in each output argument."""
        return self._handle.output_sizes()

    @functools.cached_property
    def attrs(self) -> dict[str, Any]:
        """Each attr that a caller can set, in the op's order, defaults too. Text is bytes."""
        return self._handle.attrs()

    def infer(
        self,
        shapes: Sequence[Shape],
        values: Sequence[Any] | None = None,
        algebra: SizeAlgebra | None = None,
    ) -> list[Shape]:
        """Returns the outputs' shapes. `values` has an array for each known input, else None."""
        algebra = algebra or SizeAlgebra()
        known = tuple(map(without_symbols, shapes)), tuple(values or [None] * len(shapes))
        table, outputs, attrs_read = self._handle.infer(*known, tuple(algebra.attrs))
        algebra.depend_on(attrs_read)
        return algebra.evaluate(table, outputs, shapes)

    def trace_gradient(
        self, shapes: Sequence[Shape], values: Sequence[Any], needs: Sequence[bool]
    ) -> Trace:
        """Calls the plugin's gradient function. `shapes` has the inputs' and then the outputs'."""
        count = len(self.input_types)
        return self._handle.trace_gradient(
            tuple(shapes[:count]), tuple(values), tuple(shapes[count:]), tuple(needs)
        )

    def trace_tangents(
        self, shapes: Sequence[Shape], values: Sequence[Any], moves: Sequence[bool]
    ) -> Trace:
        """Calls the op's forward rule, which maps the inputs' tangents to the outputs'."""
        count = len(self.input_types)
        return self._handle.trace_tangents(
            tuple(shapes[:count]), tuple(values), tuple(shapes[count:]), tuple(moves)
        )

    def input_arguments(self) -> list[Argument]:
        """For each input tensor, the argument that it belongs to."""
        pairs = zip(self.op.inputs, self.argument_sizes, strict=True)
        return [argument for argument, size in pairs for _ in range(size)]

    def output_arguments(self) -> list[Argument]:
        pairs = zip(self.op.outputs, self.output_sizes, strict=True)
        return [argument for argument, size in pairs for _ in range(size)]

    def group_inputs(self, tensors: Iterable[Any]) -> list[list[Any]]:
        return grouped(tensors, self.argument_sizes)

    def pack(self, outputs: Iterable[Any], *, in_place: bool = False) -> Any:
        """Packs outputs as the op's function does: None, a tensor, a list or a named tuple."""
        return self._handle.pack(list(outputs), in_place)

    def mutated_inputs(self) -> dict[int, int]:
        """Maps each mutable input tensor's index to the output index of its new value."""
        groups = zip(self.op.inputs, self.group_inputs(itertools.count()), strict=True)
        inputs = [index for argument, group in groups if argument.is_mutable for index in group]
        return {index: i for i, index in enumerate(inputs, len(self.output_types) - len(inputs))}

    def output_names(self) -> list[str]:
        """Returns a name for each output tensor, as in "parts[1]"."""
        return [
            f"{output.name}[{i}]" if output.is_list else output.name
            for output, size in zip(self.op.outputs, self.output_sizes, strict=True)
            for i in range(size)
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Use) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)
