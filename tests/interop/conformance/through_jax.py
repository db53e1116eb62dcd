"""The conformance suite's adapter for JAX."""

import jax
import numpy as np
import opforge.jax
from opforge._bridge import Op


class Adapter:
    # A mistake that shows while tracing is a ValueError, as for JAX's own functions.
    error = (jax.errors.JaxRuntimeError, ValueError)
    lacks = frozenset({"string", "output_shapes"})

    def __init__(self, plugin):
        self.library = opforge.jax.load(plugin)
        self.seed(0)

    def seed(self, number):
        self._key = jax.random.key(number)

    def _apply(self, op, inputs, attrs):
        found = Op.find(op)
        if found.is_random:
            self._key, key = jax.random.split(self._key)
            attrs = {**attrs, "key": key}
        return found.flatten(getattr(self.library, found.function)(*inputs, **attrs))

    def call(self, op, inputs, attrs, result_shapes=None):
        with jax.enable_x64():
            outputs = self._apply(op, inputs, {**attrs, "result_shapes": result_shapes})
            return list(map(np.asarray, outputs))

    def gradients(self, op, inputs, attrs, output_gradients):
        outputs, pull_back = jax.vjp(lambda xs: self._apply(op, xs, attrs), inputs)
        cotangents = [
            np.zeros(y.shape, jax.dtypes.float0) if gradient is None else gradient
            for y, gradient in zip(outputs, output_gradients, strict=True)
        ]
        return list(map(np.asarray, jax.tree.leaves(pull_back(cotangents))))
