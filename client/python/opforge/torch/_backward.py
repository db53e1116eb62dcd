"""The backward pass of one call: step by step, or as one operator while PyTorch traces."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from opforge import _gradients, _library, errors
from opforge._bridge import Bridge, Gradient, Op, Shape, Use, grouped, trace_gradient
from opforge._bridge.shapes import without_symbols
from opforge.torch import _fake, _schema
from opforge.torch._errors import OpError, translated
from opforge.torch._operator import Operator


class Backward:
    """What the forward pass decides: which tensors to save, and what to do with them.

    A gradient that cannot be had is an error only if a backward pass reaches it.
    """

    def __init__(
        self,
        bridge: Bridge,
        operator: Operator,
        args: Sequence[Any],
        outputs: Sequence[torch.Tensor],
        needs: Sequence[bool],
    ) -> None:
        self._bridge = bridge
        self._use, inputs = operator.use(args, _fake.reading_as(1))
        self._needs = tuple(needs)
        self._devices = [str(tensor.device) for tensor in inputs]
        self._failure: Exception | None = None
        self._gradient = Gradient((), {}, [], [None] * len(inputs))
        tensors = [*inputs, *outputs]
        self._shapes: list[Shape] = [without_symbols(tuple(tensor.shape)) for tensor in tensors]
        self._trace()
        if self._failure and not isinstance(self._failure, errors.NotFoundError):
            # A gradient function may insist on knowing sizes.
            self._shapes = [_fake.specialized(tensor.shape) for tensor in tensors]
            self._trace()
        self.saves = [number for number in self._gradient.reads if number < len(tensors)]
        self.is_differentiable = bool(self._failure) or any(
            result is not None for result in self._gradient.results
        )

    def run(self, saved: Sequence[torch.Tensor], arriving: Sequence[torch.Tensor]) -> list[Any]:
        """Each step is an operator of its own, so the result can be differentiated again."""
        if isinstance(self._failure, errors.Error):
            raise translated(self._failure) from self._failure
        if self._failure:
            raise self._failure
        return _run(self._bridge, self._gradient, self._given(saved, arriving), self._devices)

    def record(
        self,
        overload: Any,
        attrs: Sequence[Any],
        input_shapes: Sequence[Sequence[Any]],
        saved: Sequence[torch.Tensor],
        arriving: Sequence[torch.Tensor],
    ) -> list[Any]:
        """The same through `overload`, which has a `gradient_schema`.

        The sizes of the steps' results may be beyond shape rules, while those of gradients are not.
        """
        use, reads, results = self._use, self._gradient.reads, self._gradient.results
        if self._failure:
            # PyTorch traces a backward pass that may never run. `overload` fails if it does.
            reads = tuple(range(len(self._shapes), len(self._shapes) + len(arriving)))
            results = [0 if need else None for need in self._needs]
        given = self._given(saved, arriving)
        inputs = use.argument_sizes, use.input_types, self._devices
        query = (*inputs, self._shapes, self._needs, reads, results)
        sizes = [size for shape in input_shapes for size in shape]
        found = iter(overload([given[number] for number in reads], sizes, repr(query), *attrs))
        return [None if result is None else next(found) for result in results]

    def _trace(self) -> None:
        count = len(self._needs)
        try:
            inputs, outputs = self._shapes[:count], self._shapes[count:]
            self._gradient = trace_gradient(self._use, inputs, outputs, self._needs)
            self._failure = None
        except Exception as error:
            self._failure = error

    def _given(self, saved: Sequence[Any], arriving: Sequence[Any]) -> dict[int, Any]:
        given = dict(enumerate(arriving, len(self._shapes)))
        given.update(zip(self.saves, saved, strict=True))
        return given


@functools.lru_cache(maxsize=1024)
def _step(bridge: Bridge, use: Use) -> tuple[Callable[..., Any], Op, tuple[Any, ...]]:
    attrs = tuple(map(_schema.to_torch, use.op.attrs, use.attrs.values()))
    return bridge.function(use.op.name), use.op, attrs


_library.listeners.append(_step.cache_clear)


def _run(bridge: Bridge, gradient: Gradient, given: Any, devices: Sequence[str]) -> list[Any]:
    def apply(use: Use, inputs: list[Any], shapes: list[Shape]) -> list[Any]:
        function, op, attrs = _step(bridge, use)
        return op.flatten(function(*op.ungroup(use.group_inputs(inputs)), *attrs))

    # Constants are on the CPU, and so is a step that reads nothing else.
    results = gradient.run(given, apply, _schema.to_tensor)
    return [None if r is None else r.to(device) for r, device in zip(results, devices, strict=True)]


def gradient_schema(op: Op) -> str:
    """Of an operator for an op's whole gradient. It gives those gradients that are not None."""
    own = ["Tensor[] opforge_values", "SymInt[] opforge_sizes", "str opforge_query"]
    return f"({', '.join(own + _schema.attr_parameters(op))}) -> Tensor[]"


_parse = functools.lru_cache(maxsize=1024)(ast.literal_eval)


def run_whole_gradient(
    bridge: Bridge, operator: Operator, values: list[Any], sizes: Any, query: str, *attrs: Any
) -> list[torch.Tensor]:
    argument_sizes, types, devices, shapes, needs, reads, results = _parse(query)
    op = operator.op
    _, given = operator.read([*op.ungroup(grouped(types, argument_sizes)), *attrs])
    use = op.use(argument_sizes, types, given)
    try:
        gradient = trace_gradient(use, shapes[: len(types)], shapes[len(types) :], needs)
    except errors.Error as error:
        raise translated(error) from error
    if (gradient.reads, gradient.results) != (reads, results):
        source = "register_gradient" if op.name in _gradients.registered else "its plugin"
        raise OpError(
            f"The gradient of {op.name}, from {source}, is not the one that this code was compiled "
            "with. Call torch.compiler.reset(), and clear PyTorch's compile cache."
        )
    # No result may share memory with an argument, or with another result.
    seen, found = {id(value) for value in values}, []
    for result in _run(bridge, gradient, dict(zip(reads, values, strict=True)), devices):
        if result is not None:
            is_shared = id(result) in seen
            seen.add(id(result))
            found.append(
                result.clone(memory_format=torch.contiguous_format) if is_shared else result
            )
    return found


def fake_whole_gradient(values: list[Any], sizes: Any, query: str, *attrs: Any) -> list[Any]:
    _, types, devices, shapes, _, _, results = _parse(query)
    input_shapes = grouped(sizes, map(len, shapes[: len(types)]))
    return [
        torch.empty(shape, dtype=_schema.DTYPES[dtype], device=device)
        for shape, dtype, device, result in zip(input_shapes, types, devices, results, strict=True)
        if result is not None
    ]
