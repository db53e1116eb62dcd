"""Differentiating graphs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from opforge import _context, _core, errors
from opforge._graph import Graph, Operation
from opforge._tensor import Tensor

# Takes an Operation and a gradient for each output, and returns a gradient for each input.
GradientFunction = Callable[..., Any]
_Function = TypeVar("_Function", bound=GradientFunction)

registered: dict[str, GradientFunction] = {}


def register_gradient(op: str) -> Callable[[_Function], _Function]:
    """Registers the decorated function as the named op's gradient, replacing any other.

    The function is called as `function(operation, *output_gradients)`, and returns a Tensor or None
    for each input. It applies only in Python, whereas a REGISTER_OP_GRADIENT in the plugin serves
    every language.
    """
    if not isinstance(op, str):
        raise errors.ArgumentTypeError(
            f'register_gradient takes the name of an op, as in "ZeroOut", but got {op!r}.'
        )

    def register(function: _Function) -> _Function:
        registered[op] = function
        return function

    return register


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def checked_tensors(graph: Graph, value: Any, what: str, *, or_none: bool = False) -> list[Any]:
    """Returns `value` as a list, after checking that it holds only tensors of the graph."""
    tensors = as_list(value)
    for tensor in tensors:
        if isinstance(tensor, Tensor):
            graph._check_member(tensor)
        elif tensor is not None or not or_none:
            raise errors.ArgumentTypeError(
                f"{what} must be a Tensor{' or None' * or_none}, or a list of those, "
                f"but got {tensor!r}."
            )
    return tensors


def wrapped(graph: Graph, outputs: Iterable[_core.Output | None]) -> list[Any]:
    return [None if output is None else graph._tensor(output) for output in outputs]


def within(graph: Graph, scope: str, device: str) -> contextlib.AbstractContextManager[None]:
    """Enters a scope that the native library has reserved, for a callback that adds nodes."""
    return _context.entered(
        _context.Context(graph, _context.NameScope.reserved(graph, scope), device)
    )


class _AsDeclared(Operation):
    """A node with its inputs as the op declares them: None for an omitted input, and no seed."""

    def __init__(self, operation: Operation, places: list[int | None]) -> None:
        self._handle, self.graph, self.outputs = (
            operation._handle,
            operation.graph,
            operation.outputs,
        )
        self._inputs = tuple(None if i is None else operation.inputs[i] for i in places)

    @property
    def inputs(self) -> tuple[Any, ...]:
        return self._inputs


def _sources(results: Iterable[Tensor | None], scope: str) -> set[Tensor]:
    """Returns the results, and every tensor from which nodes in the scope computed them."""
    found: set[Tensor] = set()
    waiting = [result for result in results if result is not None]
    while waiting:
        if (tensor := waiting.pop()) not in found:
            found.add(tensor)
            waiting += tensor.op.inputs if tensor.op.name.startswith(scope) else ()
    return found


class _Override:
    def __init__(self, graph: Graph, function: GradientFunction) -> None:
        self._graph = graph
        self._function = function

    def _backward(
        self, scope: str, device: str, node: _core.Node, *tensors: list[Any]
    ) -> list[Any]:
        operation = self._graph._operation(node)
        places, is_random, changed = _core.describe_inputs(node)
        declared = _AsDeclared(operation, places) if is_random or None in places else operation
        arriving = wrapped(self._graph, tensors[-1])
        seed = operation.inputs[-1] if is_random else None
        with (
            within(self._graph, scope, device),
            _context.entered(_context.current()._replace(seed=seed)),
        ):
            # Several outputs may share one gradient tensor. Give each mutable input's new value a
            # distinct tensor, so that the check below can tell whether it was used.
            for i in range(len(arriving) - len(changed), len(arriving)):
                if arriving[i] is not None:
                    arriving[i] = self._graph._add("Identity", [[arriving[i]]], {}).outputs[0]
            result = self._function(declared, *arriving)
        what = f"What the gradient function of {operation.type} returns"
        results = checked_tensors(self._graph, result, what, or_none=True)
        for name, gradient in zip(changed, arriving[len(arriving) - len(changed) :], strict=True):
            if gradient is not None and gradient not in _sources(results, scope):
                raise errors.InvalidArgumentError(
                    f"{what} does not use the gradient of the new value of '{name}'."
                )
        if declared is operation:
            return results
        if len(results) != len(places):
            raise errors.InvalidArgumentError(
                f"{what} must have a Tensor or None for each of its {len(places)} inputs."
            )
        return [r for r, place in zip(results, places, strict=True) if place is not None] + [
            None
        ] * is_random


def overrides_for(graph: Graph, more: Mapping[str, GradientFunction]) -> dict[str, _Override]:
    return {op: _Override(graph, function) for op, function in {**registered, **more}.items()}


def gradients(
    ys: Tensor | Sequence[Tensor],
    xs: Tensor | Sequence[Tensor],
    grad_ys: Any = None,
    *,
    stop_gradients: Tensor | Sequence[Tensor] = (),
    unconnected_gradients: Literal["none", "zero"] = "none",
    overrides: Mapping[str, GradientFunction] | None = None,
) -> list[Any]:
    """Adds nodes for the gradient of the sum of all elements of `ys`. Returns a gradient per x.

    `grad_ys` is the gradient that arrives at each y: a Tensor, an array, or None for ones. No
    gradient flows from `stop_gradients` to the tensors that they are computed from. An x that no y
    depends on gets None, or zeros with `unconnected_gradients="zero"`. `overrides` maps op names to
    gradient functions, like `register_gradient` but for this call only.
    """
    if unconnected_gradients not in ("none", "zero"):
        raise errors.InvalidArgumentError(
            f'unconnected_gradients must be "none" or "zero", but got {unconnected_gradients!r}.'
        )
    first = next(iter(as_list(ys)), None)
    if not isinstance(first, Tensor):
        raise errors.ArgumentTypeError(
            f"`ys` must be a Tensor, or a list of those, but got {ys!r}."
        )
    graph = first.graph
    targets = checked_tensors(graph, ys, "`ys`")
    if grad_ys is None:
        seeds: list[Any] = [None] * len(targets)
    elif isinstance(ys, Tensor) and not any(isinstance(g, Tensor) for g in as_list(grad_ys)):
        seeds = [grad_ys]
    else:
        seeds = as_list(grad_ys)
    for i, (y, seed) in enumerate(zip(targets, seeds, strict=False)):
        if not isinstance(seed, Tensor | None):
            seeds[i] = graph._constant(seed, y.dtype, None)

    scope = _context.current().scope
    found = _core.add_gradients(
        graph._handle,
        targets,
        seeds,
        checked_tensors(graph, xs, "`xs`"),
        checked_tensors(graph, stop_gradients, "`stop_gradients`"),
        unconnected_gradients == "zero",
        overrides_for(graph, overrides or {}),
        scope.name_in(graph) if scope else "",
    )
    return wrapped(graph, found)
