"""An op's gradient as steps that a framework can run on its own values."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from opforge import _context, _gradients, _library, errors
from opforge._bridge.op import DIFFERENTIABLE_TYPES, Op
from opforge._bridge.override import trace_override
from opforge._bridge.shapes import Shape, is_known, without_symbols
from opforge._bridge.use import Use

# Ops on constants are run at once, unless their results would be larger than this.
_MOST_ELEMENTS_TO_FOLD = 1024


class Step(NamedTuple):
    use: Use
    inputs: list[int]
    outputs: list[int]
    shapes: list[Shape]  # What is known of the outputs.


class Gradient(NamedTuple):
    """Values are numbered: the op's inputs, its outputs, the outputs' gradients, then the rest."""

    reads: tuple[int, ...]  # The inputs, outputs and output gradients that it needs, in order.
    constants: dict[int, np.ndarray[Any, Any]]
    steps: list[Step]
    results: list[int | None]  # The number of each input's gradient.
    attrs_read: Sequence[str] = ()  # The steps are valid only for these attrs' current values.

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
    """The error for an op that gained a gradient between its forward and backward passes."""
    return errors.FailedPreconditionError(
        f"{op_name} had no gradient when its forward pass ran, so no tensors were saved for the "
        "backward pass. Run the forward pass again."
    )


def repeated_call(op_name: str, checkpoint: str, kind: str = "stateful") -> errors.Error:
    """The error for a stateful op that a framework's checkpoint runs again for a backward pass."""
    return errors.FailedPreconditionError(
        f"{op_name} is {kind}, so {checkpoint} cannot run it again: the gradient would belong to "
        "a second result. Call the op outside the checkpointed function, and pass its result in."
    )


def trace_gradient(
    use: Use,
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    needs: Sequence[bool],
    values: Sequence[Any] | None = None,
) -> Gradient:
    """Traces the gradients of the inputs marked in `needs`. `values` has the known inputs."""
    key = _key(use, input_shapes, output_shapes, needs, values)
    return _trace(*key, _gradients.registered.get(use.op.name), is_forward=False)


def trace_tangents(
    use: Use,
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    moves: Sequence[bool],
    values: Sequence[Any] | None = None,
) -> Gradient:
    """Traces the op's forward rule. `moves` says which inputs have a tangent.

    Its values are the inputs, the outputs, a tangent for each input, and then the rest. Its
    results are the outputs' tangents. An op that has no rule raises a NotFoundError.
    """
    if use.op.name in _gradients.registered:
        raise errors.NotFoundError(
            f"{use.op.name} has its gradient from register_gradient, which gives no forward rule."
        )
    return _trace(*_key(use, input_shapes, output_shapes, moves, values), None, is_forward=True)


def _key(
    use: Use,
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    needs: Sequence[bool],
    values: Sequence[Any] | None,
) -> tuple[Use, tuple[Shape, ...], tuple[bool, ...], tuple[bytes | None, ...]]:
    values = list(values or [None] * len(needs))
    if use.op.is_random and use.argument_sizes[-1]:
        values[-1] = None  # One trace serves every seed.
    known = tuple(
        None if value is None or need else np.asarray(value).tobytes()
        for value, need in zip(values, needs, strict=True)
    )
    wanted = tuple(
        need and dtype in DIFFERENTIABLE_TYPES
        for need, dtype in zip(needs, use.input_types, strict=True)
    )
    return use, tuple(map(without_symbols, (*input_shapes, *output_shapes))), wanted, known


@functools.lru_cache(maxsize=1024)
def _trace(
    use: Use,
    shapes: tuple[Shape, ...],
    needs: tuple[bool, ...],
    known: tuple[bytes | None, ...],
    override: object,
    is_forward: bool,
) -> Gradient:
    inputs, outputs = shapes[: len(needs)], shapes[len(needs) :]
    arriving, leaving = (inputs, outputs) if is_forward else (outputs, inputs)
    if not any(needs) or DIFFERENTIABLE_TYPES.isdisjoint(use.output_types):
        return Gradient((), {}, [], [None] * len(leaving))
    values = [
        None if data is None else np.frombuffer(data, dtype).reshape(shape or ())
        for dtype, shape, data in zip(use.input_types, shapes, known, strict=False)
    ]
    trace = Use.trace_tangents if is_forward else trace_override if override else Use.trace_gradient
    steps, results, attrs_read = trace(use, shapes, values, needs)
    simplifier = _Simplifier([*shapes, *arriving], values)
    for (name, *signature), numbers, output_shapes in steps:
        simplifier.add(Op.find(name).use(*signature), numbers, output_shapes)
    return simplifier.finish(results, leaving)._replace(attrs_read=attrs_read)


# A gradient may use ops of any library, so any load or reload clears the cache.
_library.listeners.append(_trace.cache_clear)


class _Simplifier:
    """Runs the steps that read only constants, and drops the steps that no gradient needs."""

    def __init__(self, shapes: Sequence[Shape], values: Sequence[Any]) -> None:
        self._shapes = list(shapes)
        self._num_given = len(shapes)
        self._constants = {n: value for n, value in enumerate(values) if value is not None}
        self._steps: list[Step] = []

    def add(self, use: Use, inputs: list[int], shapes: list[Shape]) -> None:
        outputs = list(range(len(self._shapes), len(self._shapes) + len(shapes)))
        self._shapes += shapes
        step = Step(use, inputs, outputs, shapes)
        if (arrays := self._fold(step)) is None:
            self._steps.append(step)
        else:
            self._constants.update(zip(outputs, map(np.asarray, arrays), strict=True))

    def _fold(self, step: Step) -> list[Any] | None:
        """Returns the step's results if they are constant, so that shape rules can see them."""
        use, op = step.use, step.use.op
        if op.name == "Const":
            return [use.attrs["value"]]
        if op.name == "Shape" and is_known(shape := self._shapes[step.inputs[0]]):
            return [np.array(shape, use.output_types[0])]
        if op.is_stateful or op.is_random or op.has_mutable_inputs:
            return None
        if not all(number in self._constants for number in step.inputs):
            return None
        if any(is_known(s) and math.prod(s or ()) > _MOST_ELEMENTS_TO_FOLD for s in step.shapes):
            return None
        inputs = use.group_inputs(self._constants[number] for number in step.inputs)
        try:
            with _context.entered(_context.Context()):
                return op.flatten(op.call_in_opforge(inputs, use.attrs))
        except errors.UnimplementedError:
            return None  # NumPy lacks the type.

    def finish(self, results: list[int | None], known: Sequence[Shape]) -> Gradient:
        """Takes the number and the shape of each result."""
        # A gradient has its input's shape, which a companion op's shape rule may not know.
        shapes = dict(zip(results, known, strict=True))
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
