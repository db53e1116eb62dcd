"""The backward pass of one call: step by step, or as one operator while PyTorch traces."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from opforge import _library, errors
from opforge._bridge import Bridge, Gradient, Shape, Use, trace_gradient
from opforge._bridge.gradient import late_gradient, stale_gradient
from opforge._bridge.shapes import without_symbols
from opforge.torch import _fake, _schema, _symbols
from opforge.torch._errors import translated
from opforge.torch._operator import Operator, operators


class Query(NamedTuple):
    """Tells the operator for a whole gradient what to compute. It is passed as text."""

    digest: str  # The digest of the plugin that the forward pass was traced with.
    argument_sizes: tuple[int, ...]
    input_types: tuple[str, ...]
    devices: list[str]
    shapes: list[Shape]
    needs: tuple[bool, ...]
    reads: tuple[int, ...]
    results: list[int | None]
    # For each further time that the gradient is differentiated, which values want a gradient.
    orders: tuple[tuple[bool, ...], ...] = ()

    def __str__(self) -> str:
        return repr(tuple(self))


class Backward:
    """What the forward pass decides: which tensors to save, and what to do with them.

    A gradient that cannot be traced is an error only if a backward pass reaches it. The exception
    is not kept until then, as its traceback would keep the forward pass's tensors alive.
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
        self._gradient = Gradient((), {}, [], [None] * len(inputs))
        tensors = [*inputs, *outputs]
        self._shapes: list[Shape] = [without_symbols(tuple(tensor.shape)) for tensor in tensors]
        failure = self._try_to_trace()
        if failure and not issubclass(failure, errors.NotFoundError):
            # A gradient function may insist on knowing sizes.
            self._shapes = [_fake.specialized(tensor.shape) for tensor in tensors]
            failure = self._try_to_trace()
        self._has_failed = failure is not None
        _symbols.specialize(_symbols.symbolic_attrs(operator.op, args), self._gradient.attrs_read)
        self.saves = [number for number in self._gradient.reads if number < len(tensors)]
        self.is_differentiable = self._has_failed or any(
            result is not None for result in self._gradient.results
        )

    def run(self, saved: Sequence[torch.Tensor], arriving: Sequence[torch.Tensor]) -> list[Any]:
        """Each step is an operator of its own, so the result can be differentiated again."""
        if not self._use.op.is_current:
            raise translated(stale_gradient(self._use.op.name))
        if self._has_failed:
            self._raise_failure()
        if self._only_step is None:
            given = self._given(saved, arriving)
            return run_steps(self._bridge, self._gradient, given, self._devices)
        operator, attrs, inputs, results = self._only_step
        tensors = (*saved, *arriving)
        outputs = operator.overload(*[tensors[place] for place in inputs], *attrs)
        outputs = [outputs] if operator.returns_one_tensor else operator.op.flatten(outputs)
        return [None if place is None else outputs[place] for place in results]

    @functools.cached_property
    def _only_step(self) -> tuple[Operator, tuple[Any, ...], list[int], list[int | None]] | None:
        """Most gradients are one call on the CPU, which `run` can make with no bookkeeping.

        Gives the operator, its attrs, the places of its inputs among the saved and the arriving
        tensors, and the place of each input's gradient among its outputs.
        """
        gradient = self._gradient
        if len(gradient.steps) != 1 or gradient.constants or set(self._devices) != {"cpu"}:
            return None
        use, inputs, outputs, _ = gradient.steps[0]
        operator, attrs = _step(self._bridge, use)
        is_plain = operator.has_plain_inputs and not operator.op.has_mutable_inputs
        if not is_plain or not set(gradient.results) <= {None, *outputs}:
            return None
        shift = len(self.saves) - len(self._shapes)
        places = [self.saves.index(n) if n in self.saves else n + shift for n in inputs]
        results = [None if n is None else outputs.index(n) for n in gradient.results]
        return operator, attrs, places, results

    def record(
        self,
        overload: Any,
        attrs: Sequence[Any],
        input_shapes: Sequence[Sequence[Any]],
        saved: Sequence[torch.Tensor],
        arriving: Sequence[torch.Tensor],
    ) -> list[Any]:
        """Does what `run` does, through `overload`, the operator for the op's whole gradient.

        Shape rules may not know the sizes of the steps' results, but a gradient's size is known.
        """
        use, reads, results = self._use, self._gradient.reads, self._gradient.results
        if self._has_failed:
            # PyTorch traces a backward pass that may never run. `overload` fails only if that pass
            # runs.
            reads = tuple(range(len(self._shapes), len(self._shapes) + len(arriving)))
            results = [0 if need else None for need in self._needs]
        given = self._given(saved, arriving)
        inputs = use.argument_sizes, use.input_types, self._devices
        digest = use.op.library._handle.digest
        query = Query(digest, *inputs, self._shapes, self._needs, reads, results)
        sizes = [size for shape in input_shapes for size in shape]
        found = iter(overload([given[number] for number in reads], sizes, str(query), *attrs))
        return [None if result is None else next(found) for result in results]

    def _trace(self) -> Gradient:
        count = len(self._needs)
        return trace_gradient(self._use, self._shapes[:count], self._shapes[count:], self._needs)

    def _try_to_trace(self) -> type[Exception] | None:
        try:
            self._gradient = self._trace()
        except Exception as error:
            return type(error)
        return None

    def _raise_failure(self) -> None:
        try:
            self._trace()
        except errors.Error as error:
            raise translated(error) from error
        raise translated(late_gradient(self._use.op.name))

    def _given(self, saved: Sequence[Any], arriving: Sequence[Any]) -> dict[int, Any]:
        given = dict(enumerate(arriving, len(self._shapes)))
        given.update(zip(self.saves, saved, strict=True))
        return given


@functools.lru_cache(maxsize=1024)
def _step(bridge: Bridge, use: Use) -> tuple[Operator, tuple[Any, ...]]:
    function = bridge.function(use.op.name)
    if function not in operators:
        function()  # The op cannot run in PyTorch, and this raises the reason.
    return operators[function], tuple(map(_schema.to_torch, use.op.attrs, use.attrs.values()))


_library.listeners.append(_step.cache_clear)


def run_steps(bridge: Bridge, gradient: Gradient, given: Any, devices: Sequence[str]) -> list[Any]:
    """Gives a gradient, or None, for each input, on that input's device."""

    def apply(use: Use, inputs: list[Any], shapes: list[Shape]) -> list[Any]:
        operator, attrs = _step(bridge, use)
        return operator.apply(use.group_inputs(inputs), attrs)

    # Constants are on the CPU, and so is any step that reads only constants.
    results = gradient.run(given, apply, _schema.to_tensor)
    return [None if r is None else r.to(device) for r, device in zip(results, devices, strict=True)]
