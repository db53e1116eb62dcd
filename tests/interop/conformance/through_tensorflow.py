"""The conformance suite's way into TensorFlow."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import opforge.tensorflow
import tensorflow as tf
from opforge._bridge import Op


def to_tensors(inputs):
    return tf.nest.map_structure(lambda x: None if x is None else tf.constant(x), inputs)


class Adapter:
    error = tf.errors.OpError
    lacks: frozenset[str] = frozenset()
    seed = staticmethod(tf.random.set_seed)

    def __init__(self, plugin: Path) -> None:
        self._library = opforge.tensorflow.load(plugin)

    def _apply(self, name: str, tensors: list[Any], attrs: dict[str, Any]) -> list[Any]:
        op = Op.find(name)
        keywords = {attr.python_name: attrs[attr.name] for attr in op.attrs if attr.name in attrs}
        return op.flatten(getattr(self._library, op.function)(*tensors, **keywords))

    def call(self, op, inputs, attrs, result_shapes=None):
        outputs = self._apply(op, to_tensors(inputs), attrs)
        return [np.asarray(y.numpy(), y.dtype.as_numpy_dtype) for y in outputs]

    def gradients(self, op, inputs, attrs, output_gradients):
        tensors = to_tensors(inputs)
        xs = [x for x in tf.nest.flatten(tensors) if x is not None]
        with tf.GradientTape() as tape:
            tape.watch([x for x in xs if x.dtype.is_floating or x.dtype.is_complex])
            outputs = self._apply(op, tensors, attrs)
        pairs = zip(outputs, output_gradients, strict=True)
        ys, seeds = zip(
            *((y, tf.constant(seed)) for y, seed in pairs if seed is not None), strict=True
        )
        return [None if g is None else g.numpy() for g in tape.gradient(ys, xs, seeds)]
