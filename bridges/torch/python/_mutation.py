"""What PyTorch must be told about an op that changes its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge import _gradients, errors
from opforge._bridge import Op
from opforge.torch._errors import OpError
from opforge.torch._private import tree_map, untraced


def mutated(op: Op, args: Sequence[Any]) -> list[Any]:
    """Returns the tensors among an operator's arguments that the op changes."""
    pairs = zip(op.inputs, args, strict=False)
    return [t for argument, value in pairs if argument.is_mutable for t in argument.group(value)]


def resolving(op: Op, overload: Any) -> Callable[..., Any]:
    """The kernel for tensors whose negation or conjugation is pending.

    PyTorch's own fallback can write back only to an input that the operator also returns.
    """

    def resolved(value: Any) -> Any:
        return value.resolve_conj().resolve_neg() if isinstance(value, torch.Tensor) else value

    @untraced
    def run(*args: Any) -> Any:
        if any(tensor.is_neg() or tensor.is_conj() for tensor in mutated(op, args)):
            raise OpError(
                f"{op.name} cannot change a view whose negation or conjugation is pending."
            )
        return overload(*tree_map(resolved, args))

    return run


def refuse_recording(op: Op, args: Sequence[Any]) -> None:
    """Refuses a call that needs a gradient, as autograd cannot record the op's in-place change."""
    has_no_gradient = op.name not in _gradients.registered and op.is_marked_not_differentiable()
    if has_no_gradient and not any(tensor.requires_grad for tensor in mutated(op, args)):
        return
    names = " and ".join(f"'{a.python_name}'" for a in op.inputs if a.is_mutable)
    raise OpError(
        f"{op.name} changes {names} in place, so PyTorch cannot differentiate it, but an input "
        "requires a gradient. Call it under torch.no_grad(), or detach its inputs."
    )


def check_traceable(op: Op) -> None:
    if op.is_stateful:
        raise errors.UnimplementedError(
            f"{op.name}: PyTorch cannot trace the op, as the op is stateful and also changes an "
            "input. PyTorch keeps calls in order only for operators that change no input"
        )
    if torch.onnx.is_in_onnx_export():
        raise errors.UnimplementedError(
            f"{op.name}: PyTorch's ONNX exporter cannot translate an operator that changes an "
            "input. Write its node with opforge.onnxruntime.make_node"
        )
