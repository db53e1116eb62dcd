"""The conformance suite's adapter for OpForge's graphs: a session for each use of an op."""

import threading

import numpy as np
import opforge
from opforge._bridge import Op


def map_arrays(function, value):
    if isinstance(value, list):
        return [map_arrays(function, item) for item in value]
    return None if value is None else function(value)


class Adapter:
    error = opforge.Error
    lacks = frozenset()
    seed = staticmethod(opforge.set_seed)

    def __init__(self, plugin):
        self.library = opforge.load_op_library(plugin)
        self._sessions = {}
        self._lock = threading.Lock()

    def _apply(self, op, inputs, attrs, make_input):
        """Gives the graph's tensors for the inputs and for the outputs."""
        found, xs = Op.find(op), []
        inputs = map_arrays(lambda array: xs.append(make_input(array)) or xs[-1], inputs)
        return xs, found.flatten(getattr(self.library, found.function)(*inputs, **attrs))

    def call(self, op, inputs, attrs, result_shapes=None):
        def placeholder(x):
            return opforge.placeholder("string" if x.dtype == object else x.dtype, [None] * x.ndim)

        arrays = []
        key = repr((op, map_arrays(lambda x: arrays.append(x) or (x.dtype, x.ndim), inputs), attrs))
        with self._lock:
            if key not in self._sessions:
                with opforge.Graph() as graph:
                    ends = self._apply(op, inputs, attrs, placeholder)
                self._sessions[key] = opforge.Session(graph), *ends
        session, xs, ys = self._sessions[key]
        outputs = session.run(ys, dict(zip(xs, arrays, strict=True)))
        return [np.asarray(y, getattr(y, "dtype", object)) for y in outputs]

    def gradients(self, op, inputs, attrs, output_gradients):
        with opforge.Graph() as graph:
            xs, outputs = self._apply(op, inputs, attrs, opforge.constant)
            pairs = [
                (y, g) for y, g in zip(outputs, output_gradients, strict=True) if g is not None
            ]
            found = opforge.gradients([y for y, _ in pairs], xs, [g for _, g in pairs])
        with opforge.Session(graph) as session:
            return [None if gradient is None else session.run(gradient) for gradient in found]
