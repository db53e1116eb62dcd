"""Python numbers given for scalar tensors, as in `torch.add(x, 2)`, and tensors given for attrs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from opforge import _core, errors
from opforge._bridge import Op
from opforge.torch import _schema
from opforge.torch._errors import OpError, translated
from opforge.torch._private import untraced
from torch.autograd.forward_ad import unpack_dual

_EXAMPLES = {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}
_NUMBERS = (int, float, complex, np.number, np.bool_, *_EXAMPLES)


def may_take_numbers(op: Op) -> bool:
    """Whether an input may be a number. As in PyTorch, a lone elementwise input may not."""
    dims = [argument.dims.replace(" ", "") for argument in op.declared_inputs]
    return "[]" in dims or (len(dims) > 1 and not {"", "[...]"}.isdisjoint(dims))


def accepting_numbers(
    op: Op, current: Callable[[], Op], call: Callable[..., Any]
) -> Callable[..., Any]:
    """Wraps what an operator calls, as the dispatcher refuses a number before any kernel runs.

    `current` returns the version of `op` that the operator runs at the time of the call.
    """
    names = [argument.python_name for argument in op.declared_inputs]
    count = len(names)

    def convert_and_call(*args: Any, **kwargs: Any) -> Any:
        inputs = [*args[:count], *map(kwargs.get, names[len(args) :])]
        for value in inputs:
            if isinstance(value, _NUMBERS):
                break
        else:
            return call(*args, **kwargs)
        inputs = _converted(current(), inputs)
        named = {name: value for name, value in zip(names, inputs, strict=True) if name in kwargs}
        return call(*inputs[: len(args)], *args[count:], **{**kwargs, **named})

    return convert_and_call


def refusing_learned_attrs(op: Op, call: Callable[..., Any]) -> Callable[..., Any]:
    """Refuses a tensor attr with a derivative, which the dispatcher would silently drop."""
    first = len(op.declared_inputs)
    places = [
        (i, a.python_name) for i, a in enumerate(op.attrs, first) if a.kind in ("float", "double")
    ]

    def check_and_call(*args: Any, **kwargs: Any) -> Any:
        for index, name in places:
            value = args[index] if index < len(args) else kwargs.get(name)
            if isinstance(value, torch.Tensor) and _has_derivative(value):
                raise OpError(
                    f"{op.function}(): '{name}' is an attr, so it cannot get a gradient. Pass a "
                    "number, or make it an input of the op."
                )
        return call(*args, **kwargs)

    return untraced(check_and_call) if places else call


def _has_derivative(tensor: torch.Tensor) -> bool:
    moves = _core.torch_has_forward_mode() and unpack_dual(tensor, level=0).tangent is not None
    return moves or (tensor.requires_grad and torch.is_grad_enabled())


def _converted(op: Op, inputs: list[Any]) -> list[Any]:
    """Converts numbers to tensors, and leaves any other mistake for the dispatcher to report."""
    pairs = list(zip(op.declared_inputs, inputs, strict=True))
    if any(a.is_list != isinstance(value, list | tuple) for a, value in pairs):
        return inputs
    arguments = [argument.group(value) for argument, value in pairs]
    if not all(isinstance(v, (torch.Tensor, *_NUMBERS)) for values in arguments for v in values):
        return inputs
    if any(a.is_mutable and isinstance(value, _NUMBERS) for a, value in pairs):
        return inputs

    def describe(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return _schema.type_name(value.dtype)
        return value.item() if isinstance(value, np.generic) else _EXAMPLES.get(type(value), value)

    try:
        described = [list(map(describe, values)) for values in arguments] + [[]] * op.is_random
        types = iter(op.types_for_numbers(described))
    except errors.Error as error:
        raise translated(error) from None

    def to_tensor(value: Any) -> Any:
        dtype = _schema.DTYPES[next(types)]
        is_tensor = isinstance(value, torch.Tensor)
        return value if is_tensor else torch.full((), value, dtype=dtype, device="cpu")

    return op.ungroup([list(map(to_tensor, values)) for values in arguments])
