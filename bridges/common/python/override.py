"""Tracing a gradient from `opforge.register_gradient`, which works on the tensors of a graph."""

import re
from collections.abc import Sequence
from typing import Any

from opforge import _context, _core, _gradients, errors
from opforge._bridge.op import DIFFERENTIABLE_TYPES
from opforge._bridge.shapes import Shape
from opforge._bridge.use import Trace, Use
from opforge._graph import Graph, placeholder
from opforge._tensor import Tensor


def trace_override(
    use: Use, shapes: Sequence[Shape], values: Sequence[Any], needs: Sequence[bool]
) -> Trace:
    """Does what `Use.trace_gradient` does, by differentiating a graph of one node."""
    graph = Graph()
    try:
        with _context.entered(_context.Context(graph)):
            inputs = [
                placeholder(dtype, shape) if value is None else graph._constant(value, None, None)
                for dtype, shape, value in zip(use.input_types, shapes, values, strict=False)
            ]
            node = graph._add(use.op.name, use.group_inputs(inputs), use.attrs)
            seeds = list(map(placeholder, use.output_types, shapes[len(inputs) :]))
            num_given = len(graph.get_operations())
            xs = [x for x, need in zip(inputs, needs, strict=True) if need]
            ys = list(filter(_has_gradient, node.outputs))
            found = _gradients.gradients(ys, xs, list(filter(_has_gradient, seeds)))
    except errors.Error as error:
        # The graph is internal, so its node names would mean nothing to the caller.
        error.args = (re.sub(r' \(node "[^"]*"\)', "", error.message),)
        raise

    added = graph.get_operations()[num_given:]
    tensors = [*inputs, *node.outputs, *seeds, *(t for step in added for t in step.outputs)]
    numbers = {tensor: number for number, tensor in enumerate(tensors)}
    steps = [
        (
            _core.describe_node(step._handle),
            [numbers[tensor] for tensor in step.inputs],
            [tensor.shape for tensor in step.outputs],
        )
        for step in added
    ]
    by_input = {x: numbers[g] for x, g in zip(xs, found, strict=True) if g is not None}
    return steps, list(map(by_input.get, inputs)), list(use.attrs)


def _has_gradient(tensor: Tensor) -> bool:
    return _core.type_name(tensor) in DIFFERENTIABLE_TYPES
