"""The side of an op's function that need not be quick: its parameters, docs and graph nodes."""

from __future__ import annotations

import collections
import functools
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from opforge import _context, _core
from opforge._parameters import Argument, Attr, inputs_of, outputs_of, settable_attrs_of

if TYPE_CHECKING:
    import inspect

    from opforge._graph import Operation
    from opforge._library import Library


class Layout(NamedTuple):
    """What native code needs to call one version of an op."""

    op: str
    function: str
    parameters: list[str]
    tuple_type: type | None
    may_wait: bool
    identity: object  # Changes when the op's kernels may have.


@functools.cache
def _tuple_type(name: str, fields: tuple[str, ...]) -> Any:
    kind: Any = collections.namedtuple(name, fields, rename=True, module="opforge")  # type: ignore[misc]

    def reduce(values: tuple[Any, ...]) -> tuple[Any, ...]:
        return _make_tuple, (name, fields, tuple(values))

    kind.__reduce__ = reduce  # type: ignore[method-assign, assignment]
    return kind


def _make_tuple(name: str, fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _tuple_type(name, fields)._make(values)


class Wrapper:
    """Stands for whichever op has this Python name in the library's current version."""

    def __init__(self, library: Library, name: str) -> None:
        self.library = library
        self._name = name

    @property
    def op(self) -> _core.Op:
        return self.library._find_op(self._name)

    def layout(self) -> Layout:
        op, providers = self.library._find_op_and_providers(self._name)
        if op.is_deprecated:
            warnings.warn(f"{op.name} is deprecated: {op.deprecation}", DeprecationWarning, 2)
        attrs = settable_attrs_of(op)
        parameters: list[Argument | Attr] = [*inputs_of(op), *attrs.values()]
        outputs = tuple(output.python_name for output in outputs_of(op))
        tuple_name = op.name.rpartition(">")[2] + "Outputs"
        return Layout(
            op=op.name,
            function=self._name,
            parameters=[*(parameter.python_name for parameter in parameters), "name"],
            tuple_type=_tuple_type(tuple_name, outputs) if len(outputs) > 1 else None,
            may_wait=op.is_stateful or any(providers.values()),
            identity=(op, providers),
        )

    def add_node(
        self, arguments: list[list[tuple[Any, str]]], attrs: dict[str, Any], name: str | None
    ) -> Operation:
        """Takes the values of each input argument, each with the name of its type."""
        op, context = self.op, _context.current()
        tensors: Any = (
            value for values in arguments for value, _ in values if isinstance(value, _core.Output)
        )
        graph = context.graph or next(tensors).graph
        stem = name or op.name.rpartition(">")[2]
        inputs: list[list[Any]] = [
            [
                value
                if isinstance(value, _core.Output)
                else graph._constant(value, dtype, f"{stem}/{argument.name}")
                for value, dtype in values
            ]
            for argument, values in zip(inputs_of(op), arguments, strict=True)
        ]
        return graph._add(op.name, inputs, attrs, name)

    def name(self) -> str:
        return self._name

    def signature(self) -> inspect.Signature:
        from opforge import _signature

        return _signature.signature(self.op)

    def doc(self) -> str:
        return self.op.doc

    def reduce(self) -> tuple[Any, ...]:
        return getattr, (self.library, self._name)

    def __repr__(self) -> str:
        return f"<op {self._name} of {self.library!r}>"
