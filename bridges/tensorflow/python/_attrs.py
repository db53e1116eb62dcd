"""Attr values, between OpForge's forms and TensorFlow's."""

from typing import Any

import tensorflow as tf
from opforge._bridge import Use
from opforge._bridge.nodes import implied_attrs

# The field of an AttrValue, and of its list, for each kind.
_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "double": "s"}


def from_user(value: Any) -> Any:
    """Lets a caller give TensorFlow's own types, shapes and eager tensors."""
    if isinstance(value, list | tuple):
        return type(value)(map(from_user, value)) if type(value) in (list, tuple) else value
    if isinstance(value, tf.DType):
        return value.name
    if isinstance(value, tf.TensorShape):
        return None if value.rank is None else tuple(value.as_list())
    known = tf.get_static_value(value) if tf.is_tensor(value) else None
    return value if known is None else known


def from_node(kind: str, value: Any) -> Any:
    """Converts the result of an operation's `get_attr`, for an attr with elements of this kind."""
    if isinstance(value, list):
        return [from_node(kind, item) for item in value]
    if kind == "double":
        return float(value)
    if kind == "tensor":
        return tf.make_ndarray(value)
    return from_user(tf.TensorShape(value) if kind == "shape" else value)


def of(use: Use) -> dict[str, tuple[str, bool, Any]]:
    """Every attr of a node, by the op's own name: its kind, whether it is a list, and its value."""
    attrs = {
        name: ("int" if isinstance(value, int) else "type", isinstance(value, list), value)
        for name, value in implied_attrs(use).items()
    }
    for argument, size in zip(use.op.inputs, use.argument_sizes, strict=True):
        if argument.is_optional:
            attrs[argument.name] = "int", False, size
    for attr in use.op.attrs:
        attrs[attr.name] = attr.element_kind, attr.is_list, use.attrs[attr.name]
    return attrs


def _element(kind: str, value: Any) -> Any:
    if kind == "type":
        return tf.as_dtype(value).as_datatype_enum
    if kind == "double":
        return repr(value).encode()
    if kind == "shape":
        return tf.TensorShape(value)
    return tf.make_tensor_proto(value) if kind == "tensor" else value


def for_eager_call(kind: str, is_list: bool, value: Any) -> Any:
    return [_element(kind, item) for item in value] if is_list else _element(kind, value)


def for_graph(kind: str, is_list: bool, value: Any) -> Any:
    items = [_element(kind, item) for item in (value if is_list else [value])]
    if kind == "shape":
        items = [shape.as_proto() for shape in items]
    field = _FIELDS.get(kind, kind)
    if is_list:
        return tf.compat.v1.AttrValue(list=tf.compat.v1.AttrValue.ListValue(**{field: items}))
    return tf.compat.v1.AttrValue(**{field: items[0]})
