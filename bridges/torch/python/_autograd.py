"""Recording an operator's calls for autograd.

`torch.library.register_autograd` would do much the same, but it makes each call slower, and works
neither under `torch.func.grad` nor in forward mode.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge import _core, _gradients, _library
from opforge._bridge import Bridge, grouped
from opforge.torch import _fake, _mutation, _private, _tangents
from opforge.torch._backward import Backward
from opforge.torch._operator import Operator
from opforge.torch._private import untraced

_MOST_PLANS = 1024
# Caches each backward plan under everything that determines it, so that a repeated call need not be
# described to OpForge again.
_plans: dict[tuple[Any, ...], Backward] = {}
_library.listeners.append(_plans.clear)


def needs_recording(args: Sequence[Any]) -> bool:
    return _core.torch_has_forward_mode() or (
        torch.is_grad_enabled() and _private.any_requires_grad(*args)
    )


class _Call:
    """One call from the dispatcher. `keys` is None if the call needs no layer but autograd."""

    __slots__ = ("args", "is_grad_enabled", "keys", "moves", "output_sizes")

    def __init__(self, args: tuple[Any, ...], keys: Any, moves: list[bool]) -> None:
        self.args = args
        self.is_grad_enabled = torch.is_grad_enabled()
        self.keys = keys
        self.moves = moves  # In forward mode, whether each input has a tangent.
        self.output_sizes: Any = None


class Recorder:
    """Records calls through two autograd Functions, which take a call and its input tensors.

    `record_plain` records a call that takes the shortcut, given the tuple of its arguments.
    `kernel` is for the dispatcher's Autograd key, and takes the keys and then the arguments.
    """

    def __init__(self, bridge: Bridge, operator: Operator, whole_gradient: Any) -> None:
        self._bridge, self._operator, self._whole_gradient = bridge, operator, whole_gradient
        attrs = operator.op.attrs
        # Lists cannot be hashed, and tensors are hashed by their identity.
        self._has_lists = any(attr.is_list or attr.element_kind == "shape" for attr in attrs)
        self._has_tensors = any(attr.element_kind == "tensor" for attr in attrs)
        self.record_plain = self._function(forward=self._forward_plain)
        self._record = self._function(forward=self._forward, jvp=self._jvp)
        self.kernel = untraced(lambda keys, *args: self._dispatched(keys, args))

    def _function(self, **methods: Callable[..., Any]) -> Callable[..., Any]:
        members = {name: staticmethod(method) for name, method in methods.items()}
        members["backward"] = staticmethod(self._backward)
        name = self._operator.op.name.rpartition(">")[2]
        function: Any = type(name, (_private.Function,), members)
        apply: Callable[..., Any] = function.apply
        return apply

    def _dispatched(self, keys: Any, args: tuple[Any, ...]) -> Any:
        operator = self._operator
        is_plain = keys.raw_repr() == _private.PLAIN_KEYS
        if not needs_recording(args):
            return (
                operator.run(*args)
                if is_plain
                else _private.redispatch(operator.overload, keys, args)
            )

        inputs: Sequence[Any] = args[: operator.num_inputs]
        if not operator.has_plain_inputs:
            pairs = zip(operator.op.inputs, inputs, strict=False)
            inputs = [tensor for argument, arg in pairs for tensor in argument.group(arg)]
        moves = list(map(_tangents.has_tangent, inputs)) if _core.torch_has_forward_mode() else []
        if operator.op.has_mutable_inputs:
            if any(moves) or (torch.is_grad_enabled() and _private.any_requires_grad(*inputs)):
                _mutation.refuse_recording(operator.op, args)
            return _private.redispatch(operator.overload, keys, args)
        call = _Call(args, None if is_plain else keys, moves)
        with _private.enable_single_level_autograd_function():
            outputs = self._record(call, *inputs)
        return outputs if operator.returns_one_tensor else _regrouped(outputs, call.output_sizes)

    @untraced
    def _forward_plain(self, ctx: Any, args: tuple[Any, ...], *inputs: torch.Tensor) -> Any:
        operator = self._operator
        result = operator.run(*args)
        outputs = (result,) if operator.returns_one_tensor else result
        self._prepare_backward(ctx, args, inputs + outputs, outputs, None)
        return result

    def _forward(self, ctx: Any, call: _Call, *inputs: torch.Tensor) -> Any:
        operator, args = self._operator, call.args
        if call.keys is None:
            result = operator.run(*args)
        else:
            with _private.seen_by_outer_transforms(call.is_grad_enabled):
                result = _private.redispatch(operator.overload, call.keys, args)
        outputs = tuple(operator.op.flatten(result))
        call.output_sizes = _sizes_of(result, len(operator.op.outputs))
        tensors = inputs + outputs
        if call.keys is not None and any(map(_fake.has_no_values, tensors)):
            ctx.traced = args[operator.num_inputs :], [tensor.shape for tensor in inputs]
        self._prepare_backward(ctx, args, tensors, outputs, call)
        if any(call.moves):
            ctx.use, ctx.moves = operator.use(args, _fake.reading_as(1))[0], call.moves
            ctx.save_for_forward(*tensors)
        return result if operator.returns_one_tensor else outputs

    def _prepare_backward(
        self,
        ctx: Any,
        args: tuple[Any, ...],
        tensors: tuple[Any, ...],
        outputs: Any,
        call: _Call | None,
    ) -> None:
        operator, needs = self._operator, ctx.needs_input_grad
        key: Any = None
        if call is None or not (self._has_tensors or hasattr(ctx, "traced")):
            count = operator.num_inputs
            key = (
                operator,
                _gradients.registered.get(operator.op.name),
                needs,
                repr(args[count:]) if self._has_lists else args[count:],
                operator.has_plain_inputs
                or tuple(len(a) if isinstance(a, list) else a is None for a in args[:count]),
                _core.torch_layout_key(tensors)
                if call is None
                else tuple((tensor.dtype, tensor.shape, tensor.device) for tensor in tensors),
            )
        if (backward := _plans.get(key)) is None:
            backward = Backward(self._bridge, operator, args, outputs, needs[1:])
            if len(_plans) >= _MOST_PLANS:
                _plans.clear()
            if key is not None:
                _plans[key] = backward
        ctx.backward_pass = backward
        if backward.saves:
            ctx.save_for_backward(*[tensors[number] for number in backward.saves])
        if not backward.is_differentiable and not (call and any(call.moves)):
            ctx.mark_non_differentiable(*outputs)

    @untraced
    def _backward(self, ctx: Any, *arriving: torch.Tensor) -> tuple[Any, ...]:
        plan, saved = ctx.backward_pass, ctx.saved_tensors
        if traced := getattr(ctx, "traced", None):
            return None, *plan.record(self._whole_gradient, *traced, saved, arriving)
        return None, *plan.run(saved, arriving)

    def _jvp(self, ctx: Any, _call: None, *tangents: Any) -> tuple[Any, ...]:
        return _tangents.run(self._bridge, ctx.use, ctx.saved_tensors, ctx.moves, tangents)


def _sizes_of(result: Any, num_outputs: int) -> list[int | None]:
    """For each output argument, the length of its list, or None for a tensor."""
    parts = [result] if num_outputs == 1 else result or ()
    return [None if isinstance(part, torch.Tensor) else len(part) for part in parts]


def _regrouped(outputs: Sequence[Any], sizes: Sequence[int | None]) -> Any:
    lists = grouped(outputs, (1 if size is None else size for size in sizes))
    parts = [part[0] if size is None else part for part, size in zip(lists, sizes, strict=True)]
    return parts[0] if len(parts) == 1 else tuple(parts) or None
