"""The settings that `with` blocks apply to new nodes, for the current thread or async task."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import Token
from typing import TYPE_CHECKING, NamedTuple

from opforge import _core, errors

if TYPE_CHECKING:
    from opforge._graph import Graph, Operation
    from opforge._tensor import Tensor


class NameScope:
    """A scope gets its final name from each graph that it is used in."""

    def __init__(self, parent: NameScope | None, name: str) -> None:
        self._parent = parent
        self._name = name
        self._reserved: dict[Graph, str] = {}

    @classmethod
    def reserved(cls, graph: Graph, name: str) -> NameScope:
        """Returns the scope with exactly this name, which the graph has already reserved."""
        scope = cls(None, name)
        scope._reserved[graph] = name
        return scope

    def name_in(self, graph: Graph) -> str:
        if graph not in self._reserved:
            parent = self._parent.name_in(graph) if self._parent else ""
            self._reserved[graph] = graph._handle.new_scope(parent, self._name)
        return self._reserved[graph]


class Context(NamedTuple):
    graph: Graph | None = None
    scope: NameScope | None = None
    device: str = ""
    control_inputs: tuple[Operation, ...] = ()
    # For each open `with graph:` block, the token that restores the outer context.
    exits: tuple[list[Token[Context]], ...] = ()
    seed: Tensor | None = None  # In the gradient function of a random op, that op's seed.


def current() -> Context:
    return _core.context.get(Context())


@contextlib.contextmanager
def entered(context: Context) -> Iterator[None]:
    token = _core.context.set(context)
    try:
        yield
    finally:
        _core.context.reset(token)


def current_graph(user: str) -> Graph:
    graph = current().graph
    if graph is None:
        raise errors.FailedPreconditionError(
            f"{user} needs a graph. Use it within `with opforge.Graph():`."
        )
    return graph


@contextlib.contextmanager
def name_scope(name: str) -> Iterator[None]:
    """Puts `name/` before the names of nodes. A name that is taken gets a suffix: `name_1/`."""
    errors._check_type("name", name, str)
    context = current()
    scope = NameScope(context.scope, name)
    if context.graph is not None:
        scope.name_in(context.graph)
    with entered(context._replace(scope=scope)):
        yield


def device(name: str | None) -> contextlib.AbstractContextManager[None]:
    """Places nodes and calls on a device, such as "GPU:0". None clears the request.

    Any part that `name` leaves out comes from the enclosing block: "GPU:0" within
    "/job:worker/task:1" is that task's GPU.
    """
    errors._check_type("name", name or "", str)
    context = current()
    if name and context.device:
        name = _core.merge_devices(context.device, name)
    return entered(context._replace(device=name or ""))
