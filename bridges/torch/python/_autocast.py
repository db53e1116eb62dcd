"""An operator under `torch.autocast`.

The inputs that share a type attr get the widest of their float types. If the op has no kernel for
that type, they get float32, or else whichever float type it does have a kernel for. An input with a
fixed float type gets that type. As for PyTorch's own operators, float64 is never cast, and neither
is a tensor that the op changes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge._bridge import Argument, Op
from opforge.torch import _schema
from opforge.torch._operator import Operator

_CAST = (torch.float16, torch.bfloat16, torch.float32)
_FALLBACKS = ("float32", "float64", "bfloat16", "float16")


def _target(op: Op, device: str, members: Sequence[tuple[Argument, Any]]) -> Any:
    """Returns the type for tensors that must share a type, or None to leave them uncast."""
    first, given = members[0][0], {tensor.dtype for _, tensor in members}
    if not given.issubset(_CAST):
        return None
    if changed := [tensor for argument, tensor in members if argument.is_mutable]:
        return changed[0].dtype
    usable = op.types_with_kernels(first, "GPU" if device == "cuda" else "CPU")
    widest = _schema.type_name(given.pop()) if len(given) == 1 else "float32"
    return next((_schema.DTYPES[name] for name in (widest, *_FALLBACKS) if name in usable), None)


def _cast(op: Op, device: str, inputs: Sequence[Any]) -> list[Any]:
    arguments = [argument.group(x) for argument, x in zip(op.inputs, inputs, strict=False)]
    groups: dict[Any, list[tuple[int, int]]] = {}
    for a, tensors in enumerate(arguments):
        for i in range(len(tensors)):
            groups.setdefault(op.inputs[a].type_attr or (a, i), []).append((a, i))
    for places in groups.values():
        target = _target(op, device, [(op.inputs[a], arguments[a][i]) for a, i in places])
        for a, i in places if target is not None else ():
            if not op.inputs[a].is_mutable:
                arguments[a][i] = arguments[a][i].to(target)
    return op.ungroup(arguments)


def kernel(operator: Operator, device: str) -> Callable[..., Any]:
    """Returns the kernel for the autocast dispatch key of "cpu" or "cuda"."""

    def run(*args: Any) -> Any:
        count, was_enabled = operator.num_inputs, torch.is_autocast_enabled(device)
        torch.set_autocast_enabled(device, False)
        try:
            return operator.overload(*_cast(operator.op, device, args[:count]), *args[count:])
        finally:
            torch.set_autocast_enabled(device, was_enabled)

    return run
