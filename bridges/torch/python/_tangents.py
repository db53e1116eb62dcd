"""Forward mode: the steps of an op's forward rule, run as operators."""

from collections.abc import Sequence
from typing import Any

import torch
from opforge import errors
from opforge._bridge import Bridge, Use
from opforge._bridge.gradient import trace_tangents
from opforge.torch import _cuda, _private
from opforge.torch._backward import run_steps
from torch.autograd.forward_ad import unpack_dual


def has_tangent(tensor: torch.Tensor) -> bool:
    return unpack_dual(tensor, level=0).tangent is not None


def run(
    bridge: Bridge, use: Use, tensors: Sequence[Any], moves: Sequence[bool], tangents: Sequence[Any]
) -> tuple[Any, ...]:
    """Takes the inputs and then the outputs, and gives a tangent or None for each output."""
    count, shapes = len(moves), [tuple(tensor.shape) for tensor in tensors]
    try:
        rule = trace_tangents(use, shapes[:count], shapes[count:], moves)
    except errors.NotFoundError as error:
        raise errors.UnimplementedError(str(error)) from None
    devices = [str(_cuda.device_of(tensors))] * len(tensors[count:])
    # The steps must have no tangents at this forward-mode level, but must keep those of outer
    # levels.
    with _private.with_forward_mode():
        given = [unpack_dual(tensor, level=0).primal for tensor in tensors] + list(tangents)
        results = run_steps(bridge, rule, given, devices)
    return tuple(
        torch.zeros_like(output)
        if tangent is None and (output.is_floating_point() or output.is_complex())
        else tangent
        for output, tangent in zip(tensors[count:], results, strict=True)
    )
