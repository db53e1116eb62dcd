"""The Python side of _core.TorchShortcut, which runs plain calls without the dispatcher."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from opforge import _core, errors
from opforge._bridge import Op
from opforge.torch import _private, _schema
from opforge.torch._errors import translated


class Parts(NamedTuple):
    dispatch: Callable[..., Any]  # Handles each call that cannot take the shortcut.
    record: Callable[..., Any] | None  # Handles a call that autograd must record.
    translate: Callable[[Exception], Exception]
    has_torch_function: Callable[[Any], bool]
    flags: tuple[Any, ...]


def suits(op: Op) -> bool:
    """Whether the op's arguments need no Python on their way to its kernel."""
    has_lists = any(argument.is_list for argument in (*op.inputs, *op.outputs))
    is_special = op.is_stateful or op.is_random or any(map(_schema.needs_conversion, op.attrs))
    return bool(op.inputs) and not has_lists and not is_special


def _translate(error: Exception) -> Exception:
    return translated(error) if isinstance(error, errors.Error) else error


def make(dispatch: Callable[..., Any], record: Callable[..., Any] | None) -> _core.TorchShortcut:
    has_mode = torch.overrides.has_torch_function_unary
    return _core.TorchShortcut(Parts(dispatch, record, _translate, has_mode, _private.FLAGS))
