"""An op's arguments and attrs as PyTorch spells them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from opforge import _core, errors
from opforge._bridge import NUMERIC_TYPES, Attr, Op
from opforge.torch import _symbols

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in NUMERIC_TYPES}
# The dispatcher gives the elements of a ScalarType[] as numbers.
_NAMES: dict[torch.dtype | int, str] = {
    spelling: name
    for name, dtype in DTYPES.items()
    for spelling in (dtype, torch.ops.prim.dtype(torch.empty(0, dtype=dtype, device="cpu")))
}


def type_name(dtype: torch.dtype | int) -> str:
    if dtype not in _NAMES:
        raise errors.ArgumentTypeError(f"OpForge has no type like {dtype}")
    return _NAMES[dtype]


def _names(op: Op) -> tuple[list[str], ...]:
    return tuple([x.python_name for x in part] for part in (op.inputs, op.outputs, op.attrs))


def attr_parameters(op: Op) -> list[str]:
    return _core.torch_attr_parameters(op.name, _names(op))


def schema(op: Op, *, with_seed: bool = False) -> str:
    """Returns the schema without its name: the inputs, any seed, the attrs and the outputs."""
    return _core.torch_schema(op.name, _names(op), with_seed)


def to_array(tensor: torch.Tensor) -> Any:
    return _core.as_array(tensor.detach().cpu(), None)


def to_tensor(array: Any) -> torch.Tensor:
    """Copies an array to a tensor, as bytes, because `torch.from_numpy` lacks some types."""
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
