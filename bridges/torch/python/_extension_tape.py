"""The tape that an extension has recorded in one call, as a node of PyTorch's autograd graph."""

import weakref
from typing import Any

import numpy as np
import torch
from opforge import errors
from opforge._extension import wire
from opforge.torch._errors import OpError, translated


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    """Takes outputs that are computed already, and returns them with the tape's ticket last."""

    @staticmethod
    def forward(ctx: Any, record: tuple[Any, ...], *inputs: Any) -> tuple[Any, ...]:
        ctx.channel, ctx.function, ticket, outputs, changed, saved = record
        ctx.is_recorded = [output is not None for output in outputs]
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*changed)
        # The tape lives as long as the saved ticket, which a backward pass or a checkpoint frees.
        number = np.array(float(ticket))
        weakref.finalize(number, ctx.channel.ask, ("release", ticket), [], 0).atexit = False
        as_tensor = torch.from_numpy(number)
        ctx.save_for_backward(as_tensor, *(inputs[index] for index in saved))
        return *(output for output in outputs if output is not None), as_tensor

    @staticmethod
    def backward(ctx: Any, *arriving: Any) -> tuple[Any, ...]:
        ticket, rest = ctx.saved_tensors[0], iter(arriving)  # The tape lives while we hold this.
        gradients = [next(rest) if is_recorded else None for is_recorded in ctx.is_recorded]
        tensors = sorted((g for g in gradients if g is not None), key=lambda g: not g.is_cpu)
        resolved = {id(g): g.resolve_conj().resolve_neg() for g in tensors}
        given = [None if g is None else wire.Given(resolved[id(g)]) for g in gradients]
        tensors = list(resolved.values())
        try:
            request = "backward", int(ticket.detach()), given
            found, storages = ctx.channel.ask(request, tensors, sum(ctx.needs_input_grad))
        except errors.Error as error:
            cause = error.message.partition(": ")[2]
            error.args = (f"The gradient of {ctx.function}: {cause}",)
            raise translated(error) from None
        results = [g and ctx.channel.to_tensor(g, tensors, storages) for g in found]
        if torch.is_grad_enabled():
            results = _Final.apply((ctx.function, results), ticket, *tensors)
        wanted = iter(results)
        return tuple(next(wanted) if need else None for need in ctx.needs_input_grad)


class _Final(torch.autograd.Function):  # type: ignore[misc]
    """Makes a second derivative an error. Through the ticket, it depends on the call's inputs."""

    @staticmethod
    def forward(ctx: Any, record: tuple[str, list[Any]], *causes: Any) -> tuple[Any, ...]:
        ctx.function, gradients = record
        return tuple(gradients)

    @staticmethod
    def backward(ctx: Any, *arriving: Any) -> Any:
        raise OpError(f"The gradient that {ctx.function} has from its source has no derivative.")
