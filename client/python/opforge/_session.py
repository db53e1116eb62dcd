"""Session: running a graph."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opforge import _context, _core, errors
from opforge._devices import Placement
from opforge._graph import Graph, Operation
from opforge._tensor import Tensor

Feeds = dict[Any, Any]
# Takes the values of the feeds, and returns a result for each fetch.
Runner = Callable[[Feeds], list[Any]]
_ONE_FETCH = (Tensor, Operation, str)


def _as_dict(feed_dict: Mapping[Any, Any] | None) -> Feeds:
    if feed_dict is None:
        return {}
    errors._check_type("feed_dict", feed_dict, Mapping)
    return dict(feed_dict)


def _flatten(fetches: Any, leaves: list[Any]) -> list[Any]:
    if isinstance(fetches, _ONE_FETCH):
        leaves.append(fetches)
    elif isinstance(fetches, list | tuple | dict):
        for item in fetches.values() if isinstance(fetches, dict) else fetches:
            _flatten(item, leaves)
    else:
        raise errors.ArgumentTypeError(
            "A fetch must be a Tensor, an Operation or a name, or a list, tuple or dict of those, "
            f"but got {fetches!r}."
        )
    return leaves


def _arrange(fetches: Any, results: Iterator[Any]) -> Any:
    if isinstance(fetches, dict):
        arranged = copy.copy(fetches)
        arranged.update({key: _arrange(item, results) for key, item in fetches.items()})
        return arranged
    if isinstance(fetches, list | tuple):
        items = [_arrange(item, results) for item in fetches]
        return getattr(fetches, "_make", type(fetches))(items)
    return next(results)


class Session:
    """Runs a graph, and holds its variables. It keeps the code that was loaded when it was made.

    `graph` defaults to the graph of the enclosing `with` block. An empty `target` is this process,
    and "grpc://host:port" is the cluster of the task that listens there. `num_threads` defaults to
    OPFORGE_NUM_THREADS, or else to the process's CPUs. `executor` is "parallel", the default, or
    "inline". With `soft_placement`, a node runs on another device if its requested device is
    missing or has no kernel for the node. Many threads may use a session at once.
    """

    def __init__(
        self,
        graph: Graph | None = None,
        target: str = "",
        *,
        num_threads: int = 0,
        executor: str = "",
        soft_placement: bool = False,
    ) -> None:
        if graph is None:
            graph = _context.current_graph("A Session with no `graph` argument")
        errors._check_type("graph", graph, Graph)
        errors._check_type("target", target, str)
        errors._check_int("num_threads", num_threads)
        errors._check_type("executor", executor, str)
        self.graph = graph
        self._handle: _core.Session | None = _core.Session(
            self.graph._handle, target, num_threads, executor, bool(soft_placement)
        )
        self._runners: dict[tuple[Any, ...], Runner] = {}

    def run(self, fetches: Any, feed_dict: Mapping[Any, Any] | None = None) -> Any:
        """Runs the nodes that `fetches` need, and returns the values in the same structure.

        A fetch is a Tensor, an Operation, or the name of either ("node:0" or "node"); they may be
        nested in lists, tuples and dicts. An Operation gives None. `feed_dict` maps tensors, or
        their names, to values. Ctrl-C stops the run between two nodes.
        """
        feeds = feed_dict if type(feed_dict) is dict else _as_dict(feed_dict)
        if isinstance(fetches, _ONE_FETCH):
            key = ((fetches,), *feeds)
            return (self._runners.get(key) or self._prepare(key))(feeds)[0]
        if type(fetches) is list:
            try:
                runner = self._runners[(tuple(fetches), *feeds)]
            except (KeyError, TypeError):
                pass  # The fetches are new, or nested.
            else:
                return runner(feeds)
        key = (tuple(_flatten(fetches, [])), *feeds)
        return _arrange(fetches, iter((self._runners.get(key) or self._prepare(key))(feeds)))

    def placement(self) -> dict[str, Placement]:
        """Maps the name of each node that a run has needed so far to its device and the reason."""
        rows = _core.placement(self._open_handle())
        return {node: Placement(device, reason) for node, device, reason in rows}

    def close(self) -> None:
        """Frees the session's variables and kernels, once any run in progress has ended."""
        self._handle = None
        self._runners = {}

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_handle(self) -> _core.Session:
        if self._handle is None:
            raise errors.FailedPreconditionError("This Session is closed.")
        return self._handle

    def _prepare(self, key: tuple[Any, ...]) -> Runner:
        runners = self._runners
        fetches = [self._find_fetch(fetch) for fetch in key[0]]
        tensors = [fetch for fetch in fetches if isinstance(fetch, Tensor)]
        targets = [fetch._handle for fetch in fetches if isinstance(fetch, Operation)]
        plan = _core.Plan(self._open_handle(), [*map(self._find_feed, key[1:])], tensors, targets)

        def run_with_targets(feeds: Feeds) -> list[Any]:
            values = iter(plan.run(feeds))
            return [next(values) if isinstance(fetch, Tensor) else None for fetch in fetches]

        return runners.setdefault(key, run_with_targets if targets else plan.run)

    def _find_fetch(self, fetch: Tensor | Operation | str) -> Tensor | Operation:
        if not isinstance(fetch, str):
            self.graph._check_member(fetch)
            return fetch
        if ":" in fetch:
            return self.graph.get_tensor_by_name(fetch)
        return self.graph.get_operation_by_name(fetch)

    def _find_feed(self, feed: object) -> Tensor:
        if isinstance(feed, str):
            return self.graph.get_tensor_by_name(feed)
        if not isinstance(feed, Tensor):
            raise errors.ArgumentTypeError(
                f"A key of feed_dict must be a Tensor or its name, but got {feed!r}."
            )
        self.graph._check_member(feed)
        return feed
