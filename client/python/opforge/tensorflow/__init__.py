"""A plugin's ops as TensorFlow ops, for eager calls, `tf.function` and `tf.GradientTape`.

lib = opforge.tensorflow.load("swish.so")
lib.swish(tf.constant([1.0, 2.0]), beta=2.0)
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opforge import _library
from opforge._bridge import NUMERIC_TYPES, Bridge, Op, needs

with needs("tensorflow"):
    import tensorflow as tf

from opforge.tensorflow import _attrs, _gradient, _node, _registry

__all__ = ["load"]


def _type_of(value: Any) -> str | None:
    return value.dtype.name if tf.is_tensor(value) else None


def _call(
    op: Op, arguments: list[list[Any]], attrs: dict[str, Any], name: str | None = None
) -> Any:
    converted = op.convert(arguments, _type_of, tf.constant)
    inputs = [tf.convert_to_tensor(value) for value in converted]  # Variables are read here.
    attrs = {key: _attrs.from_user(value) for key, value in attrs.items()}
    use = op.use(map(len, arguments), (tensor.dtype.name for tensor in inputs), attrs)
    return use.pack(_node.apply(use, inputs, name))


class _TensorFlow(Bridge):
    name = "TensorFlow"
    types = NUMERIC_TYPES | {"string"}

    def make_function(self, op: Op) -> Callable[..., Any]:
        for name in _registry.register(op).names:
            _gradient.register(name, op.name, self.function)
        return self.python_function(op, _call, extra=["name"])

    def prepare(self) -> None:
        """Gradients use the standard ops, so a saved model that has a gradient in it needs them."""
        for op in Op.of(_library.standard_library()):
            self.function(op.name)


load = _TensorFlow().load
