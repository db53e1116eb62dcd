"""Graphs and their nodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import Token
from typing import TYPE_CHECKING, Any

from opforge import _context, _core, errors
from opforge._tensor import Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Operation:
    """A node of a graph. It never changes."""

    __slots__ = ("__weakref__", "_handle", "graph", "outputs")

    def __init__(self, graph: Graph, handle: _core.Node) -> None:
        self._handle = handle
        self.graph = graph
        self.outputs = tuple(Tensor(self, index) for index in range(handle.num_outputs))

    @property
    def name(self) -> str:
        return self._handle.name

    @property
    def type(self) -> str:
        """The name of the node's op, as in "MatMul"."""
        return self._handle.op

    @property
    def device(self) -> str:
        """The device that the node asks for, or "" if any device will do."""
        return self._handle.device

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(map(self.graph._tensor, self._handle.inputs()))

    @property
    def control_inputs(self) -> tuple[Operation, ...]:
        return tuple(map(self.graph._operation, self._handle.control_inputs()))

    def get_attr(self, name: str) -> Any:
        """Returns an attr's value, whether given, inferred or a default. Text is bytes."""
        return self._handle.attr(name)

    def __repr__(self) -> str:
        return f"<opforge.Operation {self.name!r} type={self.type}>"


class GraphSignature:
    """The tensors of a SavedModel's signature: its `inputs` and its `outputs`, each by name."""

    __slots__ = ("inputs", "outputs")

    def __init__(self, inputs: dict[str, Tensor], outputs: dict[str, Tensor]) -> None:
        self.inputs = inputs
        self.outputs = outputs

    def __repr__(self) -> str:
        return f"<opforge.GraphSignature inputs={list(self.inputs)} outputs={list(self.outputs)}>"


class Graph:
    """Nodes, and the tensors between them. Within `with graph:`, calling an op adds a node."""

    def __init__(self) -> None:
        self._handle = _core.Graph()
        self._operations: dict[int, Operation] = {}

    def __enter__(self) -> Graph:
        outer = _context.current()
        token: list[Token[_context.Context]] = []
        inner = outer._replace(graph=self, exits=(*outer.exits, token))
        if outer.graph not in (None, self):
            inner = inner._replace(scope=None, control_inputs=())
        token.append(_core.context.set(inner))
        return self

    def __exit__(self, *exception: object) -> None:
        _core.context.reset(_context.current().exits[-1].pop())

    @property
    def signature(self) -> GraphSignature:
        """The SavedModel signature that the graph was loaded with. Empty for any other graph."""
        sides = _core.signature_inputs(self._handle), _core.signature_outputs(self._handle)
        inputs, outputs = ({name: self._tensor(x) for name, x in side.items()} for side in sides)
        return GraphSignature(inputs, outputs)

    def get_operations(self) -> list[Operation]:
        """Returns the nodes, in the order in which they were added."""
        return [self._operation(node) for node in self._handle.nodes()]

    def get_operation_by_name(self, name: str) -> Operation:
        return self._operation(self._handle.find_node(name))

    def get_tensor_by_name(self, name: str) -> Tensor:
        """Returns the tensor with a name such as "node:1". Plain "node" means output 0."""
        return self._tensor(self._handle.find_output(name))

    def _operation(self, node: _core.Node) -> Operation:
        """Returns the node's unique Operation, even if native code added the node."""
        known = self._operations.get(node.address)
        return known or self._operations.setdefault(node.address, Operation(self, node))

    def _tensor(self, output: _core.Output) -> Tensor:
        return self._operation(output._node).outputs[output.value_index]

    def _check_member(self, member: Tensor | Operation) -> None:
        if member.graph is not self:
            raise errors.InvalidArgumentError(
                f"{member!r} belongs to another graph than the one that it is used in."
            )

    def _add(
        self,
        op: str,
        arguments: Sequence[Sequence[Tensor]],
        attrs: Mapping[str, Any],
        name: str | None = None,
    ) -> Operation:
        """Adds a node under the current `with` blocks, given each input argument's tensors."""
        context = _context.current()
        for tensors in arguments:
            for tensor in tensors:
                self._check_member(tensor)
        for operation in context.control_inputs:
            self._check_member(operation)
        if not isinstance(name, str | None):
            raise errors.ArgumentTypeError(f"The name of a node must be a str, but got {name!r}.")
        scope = context.scope.name_in(self) if context.scope else ""
        controls = [operation._handle for operation in context.control_inputs]
        return self._operation(
            self._handle.add(
                op, arguments, dict(attrs), scope, name or "", context.device, controls
            )
        )

    def _constant(self, value: Any, dtype: Any, name: str | None) -> Tensor:
        return self._add("Const", [], _core.constant_attrs(value, dtype), name).outputs[0]


def _operation_of(member: Operation | Tensor) -> Operation:
    if not isinstance(member, Operation | Tensor):
        raise errors.ArgumentTypeError(f"Expected an Operation or a Tensor, but got {member!r}.")
    return member.op if isinstance(member, Tensor) else member


def control_dependencies(
    inputs: Iterable[Operation | Tensor] | None,
) -> AbstractContextManager[None]:
    """Makes new nodes run after `inputs`. None clears the enclosing blocks' dependencies."""
    context = _context.current()
    added = () if inputs is None else (*context.control_inputs, *map(_operation_of, inputs))
    return _context.entered(context._replace(control_inputs=tuple(dict.fromkeys(added))))


def placeholder(
    dtype: DTypeLike, shape: Sequence[int | None] | None = None, name: str | None = None
) -> Tensor:
    """Returns a tensor that each run feeds. A size of None is any size; no `shape` is any rank."""
    graph = _context.current_graph("opforge.placeholder")
    return graph._add("Placeholder", [], {"dtype": dtype, "shape": shape}, name).outputs[0]


def constant(value: Any, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Returns a tensor that holds a copy of `value`.

    An array keeps its type. Python's values take `dtype`, or else int32, float32 and so on.
    """
    return _context.current_graph("opforge.constant")._constant(value, dtype, name)
