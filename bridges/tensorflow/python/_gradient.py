"""A plugin's gradients as TensorFlow's."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from opforge import errors
from opforge._bridge import DIFFERENTIABLE_TYPES, Argument, Op, Shape, Use, trace_gradient
from opforge._bridge.gradient import stale_gradient
from opforge.tensorflow import _attrs, _node, _registry, _traced_gradients

_registered: set[str] = set()


def register(name: str, op_name: str, prepare: Callable[[str], object]) -> None:
    """Registers an op's gradient. `prepare` registers any op that it uses, given OpForge's name."""

    def apply(use: Use, inputs: list[Any], shapes: list[Shape]) -> list[Any]:
        prepare(use.op.name)
        outputs = _node.apply(use, inputs)
        for output, shape in zip(outputs, shapes, strict=True):
            output.set_shape(shape)
        return outputs

    def backward(operation: Any, *gradients: Any) -> list[Any]:
        inputs, outputs = list(operation.inputs), list(operation.outputs or ())
        unwanted = getattr(operation, "skip_input_indices", None) or ()
        use = _use_of(Op.find(op_name), operation)
        question = (
            list(map(_node.shape_of, inputs)),
            list(map(_node.shape_of, outputs)),
            [
                tensor.dtype.name in DIFFERENTIABLE_TYPES and index not in unwanted
                for index, tensor in enumerate(inputs)
            ],
            list(map(_node.known_value, inputs)),
        )
        gradient = trace_gradient(use, *question)
        seeds = map(_dense, gradients, outputs)
        results = gradient.run([*inputs, *outputs, *seeds], apply, tf.constant)
        if tf.executing_eagerly():
            return results
        return _traced_gradients.guard(operation, use, question, gradient, results)

    if name not in _registered:
        _registered.add(name)
        tf.RegisterGradient(name)(backward)


def _dense(gradient: Any, output: Any) -> Any:
    if output.dtype.name not in DIFFERENTIABLE_TYPES:
        return None
    if gradient is None:
        return tf.zeros_like(output)
    gradient = tf.convert_to_tensor(gradient)
    gradient.set_shape(output.shape)
    return gradient


def _use_of(op: Op, operation: Any) -> Use:
    names, attr_names = _registry.register(op)
    if operation.type not in names:
        raise errors.FailedPreconditionError(
            f"{op.name} has been reloaded with other inputs, outputs or attrs since this use of it "
            "was recorded, so its gradient no longer fits. Trace or run the function again."
        )

    # Only a tape's operations have `attrs`.
    recorded: Any = getattr(operation, "attrs", None) or ()
    if recorded[-2:-1] == (_node.GENERATION,) and recorded[-1] != op.signature.generation:
        raise stale_gradient(op.name)

    def get(name: str) -> Any:
        return operation.get_attr(attr_names[name])

    def size(argument: Argument) -> int:
        if argument.is_optional:
            return int(get(argument.name))
        if argument.length_attr:
            return int(get(argument.length_attr))
        return len(get(argument.type_list_attr)) if argument.type_list_attr else 1

    attrs = {attr.name: _attrs.from_node(attr.element_kind, get(attr.name)) for attr in op.attrs}
    return op.use(map(size, op.inputs), (tensor.dtype.name for tensor in operation.inputs), attrs)
