"""The Python side of an op's function: its parameters, docs and graph nodes."""

from __future__ import annotations

import collections
import functools
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from opforge import _context, _core
from opforge._parameters import Argument, inputs_of, outputs_of, settable_attrs_of

if TYPE_CHECKING:
    import inspect

    from opforge._graph import Operation
    from opforge._library import Library

# The name of the parameter through which a bridge gives a random op its seed.
SEED = "opforge_seed"


class Layout(NamedTuple):
    """What native code needs to call one version of an op."""

    op: str
    function: str
    parameters: list[str]
    has_seed: bool  # Whether a parameter for the seed follows the inputs.
    tuple_type: type | None
    in_place_tuple_type: type | None  # Omits the new values of mutable inputs.
    may_wait: bool
    identity: object  # Changes whenever the op's kernels may have changed.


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

    def layout(self, *, with_seed: bool = False) -> Layout:
        op, providers = self.library._find_op_and_providers(self._name)
        if op.is_deprecated:
            warnings.warn(f"{op.name} is deprecated: {op.deprecation}", DeprecationWarning, 2)
        has_seed = with_seed and op.is_random
        inputs = [argument.python_name for argument in inputs_of(op)] + [SEED] * has_seed
        attrs = [attr.python_name for attr in settable_attrs_of(op).values()]

        def tuple_type(outputs: list[Argument]) -> Any:
            fields = tuple(output.python_name for output in outputs)
            name = op.name.rpartition(">")[2] + "Outputs"
            return _tuple_type(name, fields) if len(fields) > 1 else None

        return Layout(
            op=self.library._registered_name(op),
            function=self._name,
            parameters=[*inputs, *attrs, "name"],
            has_seed=has_seed,
            tuple_type=tuple_type(outputs_of(op)),
            in_place_tuple_type=tuple_type([o for o in outputs_of(op) if not o.is_mutable]),
            may_wait=op.is_stateful or any(providers.values()),
            identity=(op, providers),
        )

    def add_node(
        self, arguments: list[list[tuple[Any, str]]], attrs: dict[str, Any], name: str | None
    ) -> Operation:
        """Adds the op's node. `arguments` has (value, type name) pairs for each input."""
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
        if op.is_random and context.seed is not None:
            inputs.append([context.seed])
        return graph._add(self.library._registered_name(op), inputs, attrs, name)

    def in_framework_of(self, inputs: list[Any]) -> Any:
        """Returns a bridge's function if any input is another framework's tensor, or else None."""
        from opforge import _frameworks

        bridge = _frameworks.bridge_for(inputs)
        return bridge and bridge.in_place_of(self.library, self._name)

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
