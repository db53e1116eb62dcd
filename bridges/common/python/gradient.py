"""An op's gradient as steps that a framework can run on its own values.

The steps come from differentiating a graph of one node. So a plugin's gradient function and one
from `opforge.register_gradient` take the same path, with the same checks, as in OpForge's graphs.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from opforge import _context, _core, _gradients, _library, errors
from opforge._bridge.op import DIFFERENTIABLE_TYPES, Op
from opforge._bridge.shapes import Shape, is_known, without_symbols
from opforge._bridge.use import Use
from opforge._graph import Graph, Operation, placeholder
from opforge._tensor import Tensor

# Ops on constants are run at once, unless their results would be larger than this.
_MOST_ELEMENTS_TO_FOLD = 1024


class Step(NamedTuple):
    use: Use
    inputs: list[int]
    outputs: list[int]
    shapes: list[Shape]  # What is known of the outputs.


class Gradient(NamedTuple):
    """Values go by number: the op's inputs, its outputs, the outputs' gradients, then the rest."""

    reads: tuple[int, ...]  # Which of the first three kinds it needs, in order.
    constants: dict[int, np.ndarray[Any, Any]]
    steps: list[Step]
    results: list[int | None]  # For each input.

    def run(
        self,
        given: Sequence[Any],
        apply: Callable[[Use, list[Any], list[Shape]], Sequence[Any]],
        constant: Callable[[np.ndarray[Any, Any]], Any],
    ) -> list[Any]:
        """Gives a gradient, or None, for each input. `apply` runs one op, on flat lists."""
        values = {number: given[number] for number in self.reads}
        for number, array in self.constants.items():
            values[number] = constant(array)
        for use, inputs, outputs, shapes in self.steps:
            values.update(
                zip(outputs, apply(use, [values[i] for i in inputs], shapes), strict=True)
            )
        return [None if number is None else values[number] for number in self.results]

    def outline(self) -> tuple[Any, ...]:
        """Equal for gradients that run the same steps, whichever versions of the ops they use."""
        constants = {n: (a.dtype, a.shape, a.tobytes()) for n, a in self.constants.items()}
        steps = [(step.use.outline, step.inputs, step.outputs) for step in self.steps]
        return self.reads, constants, steps, self.results


def stale_gradient(op_name: str) -> errors.Error:
    """The error for a backward pass whose forward pass ran another version of the op."""
    return errors.FailedPreconditionError(
        f"{op_name} was reloaded or unloaded between its forward pass and its gradient, so the two "
        "would come from different code. Run the forward pass again."
    )


def late_gradient(op_name: str) -> errors.Error:
    """The error for a backward pass that has a gradient, which its forward pass did not have."""
    return errors.FailedPreconditionError(
        f"{op_name} had no gradient when its forward pass ran, so nothing was saved for one. "
        "Run the forward pass again."
    )


def repeated_call(op_name: str, checkpoint: str) -> errors.Error:
    """The error for a stateful op that a framework's checkpoint runs again for a backward pass."""
    return errors.FailedPreconditionError(
        f"{op_name} is stateful, so {checkpoint} cannot run it again: the gradient would belong to "
        "a second result. Call the op outside the checkpointed function, and pass its result in."
    )


def trace_gradient(
    use: Use,
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    needs: Sequence[bool],
    values: Sequence[Any] | None = None,
) -> Gradient:
    """`needs` says which inputs want a gradient. `values` has an array for each that is known."""
    known = tuple(
        None if value is None or need else np.asarray(value).tobytes()
        for value, need in zip(values or [None] * len(needs), needs, strict=True)
    )
    shapes = tuple(map(without_symbols, (*input_shapes, *output_shapes)))
    try:
        return _trace(use, shapes, tuple(needs), known, _gradients.registered.get(use.op.name))
    except errors.Error as error:
        # The graph is this module's own, so the names of its nodes would tell the caller nothing.
        error.args = (re.sub(r' \(node "[^"]*"\)', "", error.message),)
        raise


@functools.lru_cache(maxsize=1024)
def _trace(
    use: Use,
    shapes: tuple[Shape, ...],
    needs: tuple[bool, ...],
    known: tuple[bytes | None, ...],
    _override: object,
) -> Gradient:
    graph = Graph()
    with _context.entered(_context.Context(graph)):
        inputs = [
            placeholder(dtype, shape)
            if data is None
            else graph._constant(np.frombuffer(data, dtype).reshape(shape or ()), None, None)
            for dtype, shape, data in zip(use.input_types, shapes, known, strict=False)
        ]
        node = graph._add(use.op.name, use.group_inputs(inputs), use.attrs)
        seeds = list(map(placeholder, use.output_types, shapes[len(inputs) :]))
        xs = [x for x, need in zip(inputs, needs, strict=True) if need and _has_gradient(x)]
        ys = list(filter(_has_gradient, node.outputs))
        found = _gradients.gradients(ys, xs, list(filter(_has_gradient, seeds))) if ys else []
    by_input = dict(zip(xs, found, strict=False))
    tracer = _Tracer([*inputs, *node.outputs, *seeds], [*shapes, *shapes[len(inputs) :]])
    for operation in graph.get_operations():
        if operation is not node:
            tracer.add(operation)
    return tracer.finish([by_input.get(x) for x in inputs])


# A gradient may name ops of any library.
_library.listeners.append(_trace.cache_clear)


def _has_gradient(tensor: Tensor) -> bool:
    return _core.type_name(tensor) in DIFFERENTIABLE_TYPES


class _Tracer:
    """Reads a graph's nodes into steps."""

    def __init__(self, given: Sequence[Tensor], shapes: Sequence[Shape]) -> None:
        self._numbers = {tensor: number for number, tensor in enumerate(given)}
        self._shapes = dict(enumerate(shapes))
        self._num_given = len(given)
        self._constants: dict[int, np.ndarray[Any, Any]] = {}
        self._steps: list[Step] = []

    def add(self, operation: Operation) -> None:
        if operation.type == "Placeholder" and operation.outputs[0] in self._numbers:
            return
        op = Op.find(operation.type)
        sizes, attrs = op.signature.describe(operation._handle)
        use = op.use(sizes, map(_core.type_name, operation.inputs), attrs)
        inputs = [self._numbers[tensor] for tensor in operation.inputs]
        outputs = [self._numbers.setdefault(t, len(self._numbers)) for t in operation.outputs]
        step = Step(use, inputs, outputs, [tensor.shape for tensor in operation.outputs])
        self._shapes.update(zip(outputs, step.shapes, strict=True))
        if (arrays := self._fold(step)) is None:
            self._steps.append(step)
        else:
            self._constants.update(zip(outputs, map(np.asarray, arrays), strict=True))

    def _fold(self, step: Step) -> list[Any] | None:
        """The step's results if they need no run. Shape rules can then see them."""
        use, op = step.use, step.use.op
        if op.name == "Const":
            return [use.attrs["value"]]
        if op.name == "Shape" and is_known(shape := self._shapes[step.inputs[0]]):
            return [np.array(shape, use.output_types[0])]
        if op.is_stateful or not all(number in self._constants for number in step.inputs):
            return None
        if any(is_known(s) and math.prod(s or ()) > _MOST_ELEMENTS_TO_FOLD for s in step.shapes):
            return None
        inputs = use.group_inputs(self._constants[number] for number in step.inputs)
        try:
            with _context.entered(_context.Context()):
                return op.flatten(op.call_in_opforge(inputs, use.attrs))
        except errors.UnimplementedError:
            return None  # NumPy lacks the type.

    def finish(self, gradients: Sequence[Tensor | None]) -> Gradient:
        """Keeps what these gradients need."""
        results = [None if tensor is None else self._numbers[tensor] for tensor in gradients]
        # A gradient has its input's shape, which a companion op's shape rule may not know.
        shapes = {result: self._shapes[number] for number, result in enumerate(results)}
        needed = {number for number in results if number is not None}
        steps = []
        for step in reversed(self._steps):
            if not needed.isdisjoint(step.outputs):
                needed.update(step.inputs)
                pairs = zip(step.outputs, step.shapes, strict=True)
                steps.append(step._replace(shapes=[shapes.get(*pair) for pair in pairs]))
        constants = {n: array for n, array in self._constants.items() if n in needed}
        reads = tuple(n for n in range(self._num_given) if n in needed and n not in constants)
        return Gradient(reads, constants, steps[::-1], results)
