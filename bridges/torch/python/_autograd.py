"""An operator's kernel for the Autograd key.

`torch.library.register_autograd` would do much the same, but it makes each call dearer, and does
not work under `torch.func.grad`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge import _gradients, _library
from opforge._bridge import Bridge, grouped
from opforge.torch import _fake, _mutation
from opforge.torch._backward import Backward
from opforge.torch._dynamo import untraced
from opforge.torch._operator import Operator
from torch import _C
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

# The keys of a CPU call in which only autograd takes an interest. It need not be dispatched again.
_PLAIN = _C.DispatchKeySet(_C.DispatchKey.CPU).add(_C.DispatchKey.AutogradCPU).raw_repr()

_MOST_PLANS = 1024
# By all that decides one, so that a call like an earlier one need not describe itself to OpForge.
_plans: dict[tuple[Any, ...], Backward] = {}
_library.listeners.append(_plans.clear)


def redispatch(overload: Any, keys: Any, args: Sequence[Any]) -> Any:
    """Passes a call on to the kernels that come after autograd's."""
    with _C._AutoDispatchBelowAutograd():
        return overload.redispatch(keys & _C._after_autograd_keyset, *args)


def redispatch_recorded(overload: Any, keys: Any, args: Sequence[Any]) -> Any:
    """The same from a Function's `forward`, in which PyTorch has turned both kinds of autograd off.

    Each level of torch.func must see the call for itself, or its derivative would be zero.
    """
    has_levels = _C._are_functorch_transforms_active()
    with torch.set_grad_enabled(has_levels), forward_ad._set_fwd_grad_enabled(has_levels):
        return redispatch(overload, keys, args)


def needs_recording(args: Sequence[Any]) -> bool:
    """In forward mode, recording refuses the tangents that would otherwise be dropped."""
    has_tangents: bool = forward_ad._current_level >= 0
    return has_tangents or (_C.is_grad_enabled() and _C._any_requires_grad(*args))


class _Call:
    """One call that autograd records. `keys` is None if it is plain."""

    __slots__ = ("args", "is_traced", "keys", "output_sizes")

    def __init__(self, args: tuple[Any, ...], keys: Any) -> None:
        self.args = args
        self.keys = keys
        self.is_traced = False
        self.output_sizes: Any = None


def _node_class(bridge: Bridge, operator: Operator, whole_gradient: Any) -> Any:
    """The autograd.Function. It takes a _Call, and then the input tensors."""
    count = operator.num_inputs
    # Lists cannot be hashed, and tensors are hashed by their identity.
    attrs = operator.op.attrs
    has_lists = any(attr.is_list or attr.element_kind == "shape" for attr in attrs)
    has_tensors = any(attr.element_kind == "tensor" for attr in attrs)

    def plan(call: _Call, tensors: Sequence[Any], outputs: Sequence[Any], needs: Any) -> Backward:
        args = call.args
        if call.is_traced or has_tensors:
            return Backward(bridge, operator, args, outputs, needs[1:])
        key = (
            operator,
            _gradients.registered.get(operator.op.name),
            needs,
            repr(args[count:]) if has_lists else args[count:],
            operator.has_plain_inputs
            or tuple(len(a) if isinstance(a, list) else a is None for a in args[:count]),
            call.keys is None or tuple(tensor.device for tensor in tensors),
            *[(tensor.dtype, tensor.shape) for tensor in tensors],
        )
        if (backward := _plans.get(key)) is None:
            if len(_plans) >= _MOST_PLANS:
                _plans.clear()
            backward = _plans[key] = Backward(bridge, operator, args, outputs, needs[1:])
        return backward

    def forward(ctx: Any, call: _Call, *inputs: torch.Tensor) -> Any:
        if call.keys is None:
            result = operator.run(*call.args)
        else:
            result = redispatch_recorded(operator.overload, call.keys, call.args)
        if operator.returns_one_tensor:
            outputs = (result,)
        else:
            outputs = tuple(operator.op.flatten(result))
            call.output_sizes = _sizes_of(result, len(operator.op.outputs))
        tensors = inputs + outputs
        call.is_traced = call.keys is not None and any(map(_fake.has_no_values, tensors))
        ctx.backward_pass = backward = plan(call, tensors, outputs, ctx.needs_input_grad)
        ctx.save_for_backward(*[tensors[number] for number in backward.saves])
        if not backward.is_differentiable:
            ctx.mark_non_differentiable(*outputs)
        if call.is_traced:
            ctx.traced = call.args[count:], [tensor.shape for tensor in inputs]
        return result if operator.returns_one_tensor else outputs

    def backward(ctx: Any, *arriving: torch.Tensor) -> tuple[Any, ...]:
        if traced := getattr(ctx, "traced", None):
            return None, *ctx.backward_pass.record(
                whole_gradient, *traced, ctx.saved_tensors, arriving
            )
        return None, *ctx.backward_pass.run(ctx.saved_tensors, arriving)

    methods = {"forward": staticmethod(forward), "backward": staticmethod(untraced(backward))}
    return type(operator.op.name.rpartition(">")[2], (torch.autograd.Function,), methods)


def _sizes_of(result: Any, num_outputs: int) -> list[int | None]:
    """For each output argument, the length of its list, or None for a tensor."""
    parts = [result] if num_outputs == 1 else result or ()
    return [None if isinstance(part, torch.Tensor) else len(part) for part in parts]


def _regrouped(outputs: Sequence[Any], sizes: Sequence[int | None]) -> Any:
    lists = grouped(outputs, (1 if size is None else size for size in sizes))
    parts = [part[0] if size is None else part for part, size in zip(lists, sizes, strict=True)]
    return parts[0] if len(parts) == 1 else tuple(parts) or None


def autograd_kernel(bridge: Bridge, operator: Operator, whole_gradient: Any) -> Callable[..., Any]:
    """Takes the dispatch keys, and then the operator's arguments."""
    node = _node_class(bridge, operator, whole_gradient)
    # Function.apply is for calls from above the dispatcher, and would dispatch this one again.
    apply = super(torch.autograd.Function, node).apply
    count, run = operator.num_inputs, operator.run

    def kernel(keys: Any, *args: Any) -> Any:
        is_plain = keys.raw_repr() == _PLAIN
        if not needs_recording(args):
            return run(*args) if is_plain else redispatch(operator.overload, keys, args)

        if operator.op.has_mutable_inputs:
            _mutation.refuse_recording(operator.op, args)
            return redispatch(operator.overload, keys, args)
        inputs: Sequence[Any] = args[:count]
        if not operator.has_plain_inputs:
            pairs = zip(operator.op.inputs, inputs, strict=False)
            inputs = [tensor for argument, arg in pairs for tensor in argument.group(arg)]
        call = _Call(args, None if is_plain else keys)
        if is_plain:
            outputs = apply(call, *inputs)
        else:
            with enable_single_level_autograd_function():
                outputs = apply(call, *inputs)
        return outputs if operator.returns_one_tensor else _regrouped(outputs, call.output_sizes)

    return kernel
