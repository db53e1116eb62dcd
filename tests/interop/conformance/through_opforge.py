"""The conformance suite's adapter for OpForge's own calls and graphs."""

import numpy as np
import opforge
from opforge._bridge import Op


class Adapter:
    error = opforge.Error
    lacks = frozenset()

    def __init__(self, plugin):
        self.library = opforge.load_op_library(plugin)

    def _apply(self, op, inputs, attrs):
        found = Op.find(op)
        return found.flatten(getattr(self.library, found.function)(*inputs, **attrs))

    def call(self, op, inputs, attrs, result_shapes=None):
        return [np.asarray(y, getattr(y, "dtype", object)) for y in self._apply(op, inputs, attrs)]

    def gradients(self, op, inputs, attrs, output_gradients):
        xs = []

        def feed(value):
            if isinstance(value, list):
                return list(map(feed, value))
            xs.append(opforge.constant(value))
            return xs[-1]

        with opforge.Graph() as graph:
            outputs = self._apply(op, list(map(feed, inputs)), attrs)
            pairs = [
                (y, g) for y, g in zip(outputs, output_gradients, strict=True) if g is not None
            ]
            found = opforge.gradients([y for y, _ in pairs], xs, [g for _, g in pairs])
        with opforge.Session(graph) as session:
            return [None if gradient is None else session.run(gradient) for gradient in found]
