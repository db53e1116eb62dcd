"""The operator that stands for an op's whole gradient in traced code.

Its own gradient is the same operator with a longer query, so it can be differentiated any number of
times. When such a query runs, PyTorch's autograd differentiates the steps, just as it does in eager
mode.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge import _gradients, errors
from opforge._bridge import Bridge, Op, grouped, trace_gradient
from opforge._bridge.gradient import stale_gradient
from opforge.torch import _private, _schema
from opforge.torch._autograd import needs_recording
from opforge.torch._backward import Query, run_steps
from opforge.torch._errors import OpError, translated
from opforge.torch._operator import Operator


def schema(op: Op) -> str:
    """Returns the operator's schema. The operator returns only the gradients that are not None."""
    own = ["Tensor[] opforge_values", "SymInt[] opforge_sizes", "str opforge_query"]
    return f"({', '.join(own + _schema.attr_parameters(op))}) -> Tensor[]"


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Query:
    return Query(*ast.literal_eval(text))


def run(
    bridge: Bridge, operator: Operator, values: list[Any], sizes: Any, text: str, *attrs: Any
) -> list[torch.Tensor]:
    query, op = _parse(text), operator.op
    if not op.is_current or op.library._handle.digest != query.digest:
        raise translated(stale_gradient(op.name))
    count = len(query.input_types)
    _, given = operator.read(
        [*op.ungroup(grouped(query.input_types, query.argument_sizes)), *attrs]
    )
    use = op.use(query.argument_sizes, query.input_types, given)
    try:
        gradient = trace_gradient(use, query.shapes[:count], query.shapes[count:], query.needs)
    except errors.Error as error:
        raise translated(error) from error
    if (gradient.reads, gradient.results) != (query.reads, query.results):
        source = "register_gradient" if op.name in _gradients.registered else "its plugin"
        raise OpError(
            f"The gradient of {op.name}, from {source}, is not the one that this code was compiled "
            "with. Call torch.compiler.reset(), and clear PyTorch's compile cache."
        )

    def first_order(values: Sequence[Any]) -> list[Any]:
        given = dict(zip(query.reads, values, strict=True))
        return [r for r in run_steps(bridge, gradient, given, query.devices) if r is not None]

    if not query.orders:
        return _unshared(first_order(values), values)
    function = functools.reduce(_derivative, query.orders, first_order)
    # This kernel runs below autograd. Leaving inference mode turns autograd on again.
    with torch.inference_mode(False):
        results = function([value.detach().clone() for value in values])
    return [result.detach().clone(memory_format=torch.contiguous_format) for result in results]


def _derivative(function: Callable[..., list[Any]], needs: Sequence[bool]) -> Any:
    """Gives the backward pass of `function`, which takes its values and its results' gradients."""

    def backward(given: Sequence[Any]) -> list[Any]:
        # Each value becomes a view, so that a tensor that is given twice counts as two values.
        values = [
            value.requires_grad_().view_as(value) if need else value
            for value, need in zip(given, needs, strict=False)
        ]
        wanted = [value for value, need in zip(values, needs, strict=True) if need]
        pairs = zip(function(values), given[len(needs) :], strict=True)
        connected = [(result, seed) for result, seed in pairs if result.requires_grad]
        if not connected:
            return list(map(torch.zeros_like, wanted))
        results, seeds = zip(*connected, strict=True)
        return list(
            torch.autograd.grad(results, wanted, seeds, create_graph=True, materialize_grads=True)
        )

    return backward


def _unshared(results: list[Any], values: list[Any]) -> list[Any]:
    """Clones shared results, as an operator's result must not alias an argument or a result."""
    seen, found = {id(value) for value in values}, []
    for result in results:
        is_shared = id(result) in seen
        seen.add(id(result))
        found.append(result.clone(memory_format=torch.contiguous_format) if is_shared else result)
    return found


def fake(values: list[Any], sizes: Any, text: str, *attrs: Any) -> list[Any]:
    query = _parse(text)
    if query.orders:
        pairs = zip(values, query.orders[-1], strict=False)
        return [value.new_empty(value.shape) for value, need in pairs if need]
    shapes = grouped(sizes, (len(shape or ()) for shape in query.shapes[: len(query.input_types)]))
    return [
        torch.empty(shape, dtype=_schema.DTYPES[dtype], device=device)
        for shape, dtype, device, result in zip(
            shapes, query.input_types, query.devices, query.results, strict=True
        )
        if result is not None
    ]


class _WholeGradient(_private.Function):
    @staticmethod
    def forward(ctx: Any, call: tuple[Any, ...], *values: Any) -> tuple[Any, ...]:
        ctx.overload, keys, ctx.rest, is_grad_enabled = call
        ctx.save_for_backward(*values)
        with _private.seen_by_outer_transforms(is_grad_enabled):
            return tuple(_private.redispatch(ctx.overload, keys, (list(values), *ctx.rest)))

    @staticmethod
    def backward(ctx: Any, *arriving: Any) -> tuple[Any, ...]:
        sizes, text, *attrs = ctx.rest
        query, needs = _parse(text), tuple(ctx.needs_input_grad[1:])
        query = query._replace(orders=(*query.orders, needs))
        found = iter(ctx.overload([*ctx.saved_tensors, *arriving], sizes, str(query), *attrs))
        return None, *(next(found) if need else None for need in needs)


def autograd_kernel(overload: Any) -> Callable[..., Any]:
    """Returns the autograd kernel, which takes the dispatch keys and the operator's arguments."""
    apply = _WholeGradient.apply

    def kernel(keys: Any, values: list[Any], *rest: Any) -> Any:
        if not needs_recording(values):
            return _private.redispatch(overload, keys, (values, *rest))
        with _private.enable_single_level_autograd_function():
            return list(apply((overload, keys, rest, torch.is_grad_enabled()), *values))

    return kernel
