"""The signature of an op's function, made when somebody asks for it."""

import inspect
from typing import Any

import numpy as np

from opforge import _core, errors
from opforge._parameters import Attr, inputs_of, settable_attrs_of


def _readable(default: Any, kind: str) -> Any:
    """The same value to the op, as a person would write it."""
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
        return None  # It is a bfloat16, with no ml_dtypes installed. None means the default too.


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
