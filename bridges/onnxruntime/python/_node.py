"""An op's attrs as the attributes of an ONNX node. bridges/onnxruntime/attrs.cc reads them back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper
from opforge import _core, _parameters, errors
from opforge._bridge import Op

DOMAIN = "opforge"


def element_type(dtype: Any) -> int:
    """ONNX's number for a type."""
    if isinstance(dtype, int):
        return dtype
    resolved = _core.as_dtype(dtype)
    return int(
        helper.np_dtype_to_tensor_dtype(np.dtype(object) if resolved.kind in "SU" else resolved)
    )


def _sizes(shape: Sequence[int | None]) -> list[int]:
    return [-1 if size is None else size for size in shape]


def _tensor(value: Any) -> onnx.TensorProto:
    array = np.asarray(value)
    return onnx.numpy_helper.from_array(array.astype(object) if array.dtype.kind in "SU" else array)


def _encode(kind: str, is_list: bool, value: Any) -> tuple[Any, Any]:
    """Gives the value and the type of an ONNX attribute."""
    if kind == "shape" and is_list:
        ranked = ([-1] if shape is None else [len(shape), *_sizes(shape)] for shape in value)
        return [number for numbers in ranked for number in numbers], AttributeProto.INTS
    if kind == "shape":
        return (-1, AttributeProto.INT) if value is None else (_sizes(value), AttributeProto.INTS)
    if kind == "tensor" and is_list:
        raise ValueError("ONNX Runtime cannot give a list of tensors to a custom op")
    if kind == "tensor" or (kind == "string" and is_list):
        return _tensor(np.array(value, object) if is_list else value), AttributeProto.TENSOR
    if kind == "double":
        return _tensor(np.array(value, np.float64)), AttributeProto.TENSOR
    if kind == "string":
        return value, AttributeProto.STRING
    convert: Any = {"float": float, "type": element_type}.get(kind, lambda number: number)
    if is_list:
        items = list(map(convert, value))
        return items, AttributeProto.FLOATS if kind == "float" else AttributeProto.INTS
    return convert(value), AttributeProto.FLOAT if kind == "float" else AttributeProto.INT


def attributes(op: Op, attrs: Mapping[str, Any]) -> list[AttributeProto]:
    specs = {attr.name: attr for attr in (_parameters.Attr(*row) for row in op.wrapper.op.attrs())}
    made = []
    for name, value in attrs.items():
        if name not in specs:
            raise errors.ArgumentTypeError(
                f"{op.name} has no attr '{name}'. Its attrs are: {', '.join(specs) or 'none'}."
            )
        attr = specs[name]
        try:
            encoded, onnx_type = _encode(_core.attr_kinds[attr.kind], attr.is_list, value)
            made.append(helper.make_attribute(name, encoded, attr_type=onnx_type))
        except (TypeError, ValueError) as error:
            raise errors.ArgumentTypeError(
                f'{op.name}: {value!r} cannot be the value of "{attr.spec}": {error}'
            ) from error
    return made


def make_node(
    op: Op,
    inputs: Sequence[str],
    outputs: Sequence[str],
    name: str | None,
    attrs: Mapping[str, Any],
) -> onnx.NodeProto:
    node = helper.make_node(op.name, inputs, outputs, name, domain=DOMAIN)
    node.attribute.extend(attributes(op, attrs))
    return node
