"""A plugin's ops as TensorFlow ops, for eager calls, `tf.function` and `tf.GradientTape`.

lib = opforge.tensorflow.load("swish.so")
lib.swish(tf.constant([1.0, 2.0]), beta=2.0)
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from opforge import _library, errors
from opforge._bridge import NUMERIC_TYPES, Bridge, Op, needs

with needs("tensorflow"):
    import tensorflow as tf

from opforge.tensorflow import _attrs, _gradient, _node, _registry

__all__ = ["load"]


def _type_of(value: Any) -> str | None:
    return value.dtype.name if tf.is_tensor(value) else None


def _packed(value: Any) -> Any:
    """Converts a list that contains tensors, such as `[tf.shape(x)[0], 3]`, to one tensor."""
    has_tensors = isinstance(value, list | tuple) and any(map(tf.is_tensor, tf.nest.flatten(value)))
    return tf.convert_to_tensor(value) if has_tensors else value


def _check_tensors(op: Op, arguments: list[list[Any]]) -> None:
    for argument, values in zip(op.inputs, arguments, strict=True):
        for value in filter(tf.is_tensor, values):
            is_dense = not isinstance(value, tf.RaggedTensor | tf.SparseTensor)
            if not is_dense or value.dtype.name not in _TensorFlow.types:
                types = (name for name in argument.types if name in _TensorFlow.types)
                raise errors.ArgumentTypeError(
                    f"{op.function}(): input '{argument.python_name}' takes a dense tensor of "
                    f"{' or '.join(types)}, but got {type(value).__name__} of "
                    f"{value.dtype.name}"
                )


def _call(
    op: Op, arguments: list[list[Any]], attrs: dict[str, Any], name: str | None = None
) -> Any:
    arguments = [list(map(_packed, values)) for values in arguments]
    if op.is_random:
        arguments.append([_node.draw_seed(op.name)])
    _check_tensors(op, arguments)
    converted = op.convert(arguments, _type_of, tf.constant)
    inputs = [tf.convert_to_tensor(value) for value in converted]  # Variables are read here.
    attrs = {key: _attrs.from_user(value) for key, value in attrs.items()}
    use = op.use(map(len, arguments), (tensor.dtype.name for tensor in inputs), attrs)
    return use.pack(_node.apply(use, inputs, name))


def _hidden_from_autograph(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps AutoGraph from rewriting OpForge's code and from changing the class of its errors."""

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except errors.Error as error:
            vars(error)["ag_pass_through"] = True
            raise

    return functools.update_wrapper(tf.autograph.experimental.do_not_convert(call), function)


class _TensorFlow(Bridge):
    name = "TensorFlow"
    types = NUMERIC_TYPES | {"string"}

    def make_function(self, op: Op) -> Callable[..., Any]:
        for name in _registry.register(op).names:
            _gradient.register(name, op.name, self.function)
        return _hidden_from_autograph(self.python_function(op, _call, extra=["name"]))

    def adapted(self, op: Op) -> Callable[..., Any]:
        return self.function(op.name)

    def prepare(self) -> None:
        """Registers the standard ops, which a saved model needs if it contains a gradient."""
        for op in Op.of(_library.standard_library()):
            self.function(op.name)


load = _TensorFlow().load
