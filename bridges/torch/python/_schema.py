"""An op's arguments and attrs as PyTorch spells them."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from opforge import _core, errors
from opforge._bridge import NUMERIC_TYPES, Argument, Attr, Op
from opforge.torch import _symbols

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in NUMERIC_TYPES}
# The dispatcher gives the elements of a ScalarType[] as numbers.
_NAMES: dict[torch.dtype | int, str] = {
    spelling: name
    for name, dtype in DTYPES.items()
    for spelling in (dtype, torch.ops.prim.dtype(torch.empty(0, dtype=dtype, device="cpu")))
}

_KINDS = {
    "int": "SymInt",
    "float": "float",
    "double": "float",
    "bool": "bool",
    "string": "str",
    "type": "ScalarType",
    "shape": "int[]",
    "tensor": "Tensor",
}


def type_name(dtype: torch.dtype | int) -> str:
    if dtype not in _NAMES:
        raise errors.ArgumentTypeError(f"OpForge has no type like {dtype}")
    return _NAMES[dtype]


def _literal(value: Any, kind: str) -> str | None:
    """None if a schema cannot hold the value."""
    if isinstance(value, list):
        return str(value) if all(type(item) is int for item in value) else None
    if isinstance(value, bytes):
        return f'"{value.decode()}"' if re.fullmatch(rb"[\w .,:/+-]*", value) else None
    if isinstance(value, float):
        number = float(str(np.float32(value))) if kind == "float" else value
        return repr(number) if math.isfinite(value) else None
    return str(value) if isinstance(value, int) else None


def _attr_parameter(attr: Attr) -> str:
    kind = _KINDS[attr.element_kind] + "[]" * attr.is_list
    if not attr.has_default:
        return f"{kind}{'?' * (attr.kind == 'shape')} {attr.python_name}"
    is_plain = attr.kind in ("int", "float", "double", "bool", "string", "list(int)")
    literal = _literal(attr.default, attr.kind) if is_plain else None
    return f"{kind} {attr.python_name}={literal}" if literal else f"{kind}? {attr.python_name}=None"


def _tensors(argument: Argument, alias: str = "") -> str:
    kind = f"Tensor{alias}{'[]' * argument.is_list}{'?' * argument.is_optional}"
    return f"{kind} {argument.python_name}"


def attr_parameters(op: Op) -> list[str]:
    return [_attr_parameter(attr) for attr in op.attrs]


def schema(op: Op, inputs: Sequence[Argument]) -> str:
    """Without the name: these inputs, then the attrs, then the outputs."""
    parameters = [
        _tensors(argument, f"(a{index}!)" * argument.is_mutable)
        + "=None" * (index >= op.num_without_default and all(a.has_default for a in op.attrs))
        for index, argument in enumerate(inputs)
    ]
    outputs = ", ".join(map(_tensors, op.results))
    return f"({', '.join(parameters + attr_parameters(op))}) -> ({outputs})"


def to_array(tensor: torch.Tensor) -> Any:
    return _core.as_array(tensor.detach().cpu(), None)


def to_tensor(array: Any) -> torch.Tensor:
    """A copy. It goes by way of bytes, as `torch.from_numpy` does not know every type."""
    raw = torch.from_numpy(np.array(array, order="C").reshape(-1).view(np.uint8))
    dtype = DTYPES[array.dtype.name]
    return (
        raw.view(dtype).reshape(array.shape)
        if array.size
        else raw.new_empty(array.shape, dtype=dtype)
    )


def _each(attr: Attr, convert: Callable[[Any], Any] | None, value: Any) -> Any:
    if convert is None or value is None:
        return value
    return [convert(item) for item in value] if attr.is_list else convert(value)


def needs_conversion(attr: Attr) -> bool:
    return attr.element_kind in ("type", "tensor")


def from_torch(attr: Attr, value: Any, read: Callable[[torch.Tensor], Any] = to_array) -> Any:
    """An attr's value as OpForge takes it."""
    converters: dict[str, Callable[[Any], Any]] = {
        "type": type_name,
        "tensor": read,
        "int": _symbols.example,
    }
    return _each(attr, converters.get(attr.element_kind), value)


def to_torch(attr: Attr, value: Any) -> Any:
    """An attr's value as the operator takes it."""
    converters: dict[str, Callable[[Any], Any]] = {
        "type": DTYPES.__getitem__,
        "shape": lambda shape: [-1 if size is None else size for size in shape],
        "tensor": to_tensor,
    }
    return _each(attr, converters.get(attr.element_kind), value)
