"""Calling an operator with the arguments of the op's own function, which takes more forms."""

from typing import Any

import torch
from opforge import _core
from opforge._bridge import Attr, Op
from opforge.torch import _schema
from opforge.torch._private import tree_leaves


def _type_of(value: Any) -> str | None:
    return _schema.type_name(value.dtype) if isinstance(value, torch.Tensor) else None


def _as_torch_has_it(attr: Attr, value: Any) -> Any:
    if any(isinstance(leaf, torch.dtype | torch.Tensor) for leaf in tree_leaves(value)):
        return value
    if attr.element_kind == "type":
        names = [_core.as_dtype(item).name for item in (value if attr.is_list else [value])]
        value = names if attr.is_list else names[0]
    elif attr.element_kind == "tensor":
        arrays = [_core.as_array(item, None) for item in (value if attr.is_list else [value])]
        value = arrays if attr.is_list else arrays[0]
    return _schema.to_torch(attr, value)


def call(operator: Any, op: Op, /, *args: Any, **kwargs: Any) -> Any:
    """Arrays, lists and numbers among the inputs become tensors. Several results are named."""
    inputs, attrs = op.declared_signature.match(args, kwargs)
    if not all(isinstance(value, torch.Tensor | None) for value in inputs):
        arguments = [a.group(value) for a, value in zip(op.inputs, inputs, strict=False)]
        tensors = iter(op.convert(arguments + [[]] * op.is_random, _type_of, _schema.to_tensor))
        inputs = op.ungroup([[next(tensors) for _ in group] for group in arguments])
    given = [attr for attr in op.attrs if attr.name in attrs]
    result = operator(*inputs, **{a.python_name: _as_torch_has_it(a, attrs[a.name]) for a in given})
    return op.in_place_tuple_type(*result) if isinstance(result, tuple) else result
