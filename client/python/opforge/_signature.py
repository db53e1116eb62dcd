"""Builds the `inspect.Signature` of an op's function, on demand."""

import inspect
from typing import Any

import numpy as np

from opforge import _core, errors
from opforge._parameters import Attr, inputs_of, settable_attrs_of


def _readable(default: Any, kind: str) -> Any:
    """Returns an equivalent default in the form that a person would write."""
    if isinstance(default, list):
        return [_readable(item, kind) for item in default]
    if kind == "float":
        return float(str(np.float32(default)))
    if isinstance(default, bytes) and default.decode(errors="ignore").encode() == default:
        return default.decode()
    return default


def _default(op: _core.Op, index: int, attr: Attr) -> Any:
    if not attr.has_default:
        return inspect.Parameter.empty
    try:
        return _readable(op.default(index), _core.attr_kinds[attr.kind])
    except errors.UnimplementedError:
        return None  # A bfloat16 default needs ml_dtypes. Passing None also selects the default.


def signature(op: _core.Op) -> inspect.Signature:
    defaults: dict[str, Any] = {
        argument.python_name: inspect.Parameter.empty if index < op.num_without_default else None
        for index, argument in enumerate(inputs_of(op))
    }
    for index, attr in settable_attrs_of(op).items():
        defaults[attr.python_name] = _default(op, index, attr)
    return inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)
            for name, default in {**defaults, "name": None}.items()
        ]
    )
