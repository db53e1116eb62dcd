"""The tape that an extension has recorded in one call, as a node of PyTorch's autograd graph."""

import weakref
from typing import Any

import numpy as np
import torch
from opforge import errors
from opforge._extension import wire
from opforge.torch._errors import OpError, translated


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    """Attaches the tape to outputs that are already computed.

    `forward` returns those outputs, followed by a tensor that holds the tape's ticket.
    """

    @staticmethod
    def forward(ctx: Any, record: tuple[Any, ...], *inputs: Any) -> tuple[Any, ...]:
        ctx.channel, ctx.function, ticket, outputs, changed, saved = record
        ctx.is_recorded = [output is not None for output in outputs]
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*changed)
        # The tape is released when the saved ticket tensor is freed, as happens after a backward
        # pass or under activation checkpointing.
        number = np.array(float(ticket))
        weakref.finalize(number, ctx.channel.ask, ("release", ticket), [], 0).atexit = False
        as_tensor = torch.from_numpy(number)
        ctx.save_for_backward(as_tensor, *(inputs[index] for index in saved))
        return *(output for output in outputs if output is not None), as_tensor

    @staticmethod
    def backward(ctx: Any, *arriving: Any) -> tuple[Any, ...]:
        # Holding `ticket` keeps the tape alive.
        ticket, rest = ctx.saved_tensors[0], iter(arriving)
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
    """Raises an error if a second derivative is computed.

    The ticket is one of this node's inputs, so autograd sees that the gradients depend on the
    inputs of the original call.
    """

    @staticmethod
    def forward(ctx: Any, record: tuple[str, list[Any]], *causes: Any) -> tuple[Any, ...]:
        ctx.function, gradients = record
        return tuple(gradients)

    @staticmethod
    def backward(ctx: Any, *arriving: Any) -> Any:
        raise OpError(f"The gradient that {ctx.function} has from its source has no derivative.")
