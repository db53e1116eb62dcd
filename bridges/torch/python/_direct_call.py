"""Running a function of an extension on the caller's own tensors, as PyTorch itself would."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np
import torch
from opforge import _core, errors
from opforge._extension import Entry, Extension, wire
from opforge.torch import _cuda, _private, _schema
from opforge.torch._errors import translated
from torch.autograd.function import once_differentiable


class _Channel:
    """Sends requests to one version of an extension, on one device."""

    def __init__(self, extension: Extension, device: Any) -> None:
        self._gpu = None if device is None else _cuda.Gpu(device)
        self._kernel = _core.TorchKernel(extension.wrapper.layout(), self._gpu, gives_arrays=True)
        self._dtypes = {n: _schema.DTYPES[name] for n, name in extension.type_names.items()}

    def ask(self, request: Any, tensors: list[Any], count: int) -> tuple[Any, dict[int, Any]]:
        """The tensors on the CPU come first. Gives the reply, and the storages by their location."""
        places = {id(tensor): (wire.INPUT, index) for index, tensor in enumerate(tensors)}
        data = torch.frombuffer(wire.encode(request, lambda x: places[id(x)]), dtype=torch.uint8)
        # The tape may keep the tensors, and must not keep their part of the autograd graph alive.
        tensors = [tensor.detach() if tensor.requires_grad else tensor for tensor in tensors]
        if self._gpu is None:
            reply, on_cpu, on_gpu = self._kernel.run((data, tensors, [], count, 0))
        else:
            split = sum(tensor.is_cpu for tensor in tensors)
            args = data, tensors[:split], tensors[split:], count, count
            reply, on_cpu, on_gpu = self._kernel.run_on_streams(
                args, *self._gpu.fenced_streams(True)
            )
        return wire.decode(reply.tobytes())[0], {wire.ON_CPU: on_cpu, wire.ON_GPU: on_gpu}

    def to_tensor(self, found: wire.Returned, tensors: list[Any], storages: dict[int, Any]) -> Any:
        if found.location == wire.INPUT:
            return tensors[found.number]
        dtype = self._dtypes[found.scalar_type]
        offset = found.byte_offset // dtype.itemsize
        if found.location == wire.VIEW_OF_INPUT:
            base = tensors[found.number] if found.has_gradient else tensors[found.number].detach()
            offset += base.storage_offset() * base.itemsize // dtype.itemsize
            if base.dtype == dtype:
                return base.as_strided(found.sizes, found.strides, offset)
            memory = base
        elif found.location == wire.META:
            return torch.empty_strided(found.sizes, found.strides, dtype=dtype, device="meta")
        else:
            memory = storages[found.location][found.number]
        if found.location == wire.ON_CPU:
            if 0 in found.sizes:
                return torch.empty(found.sizes, dtype=dtype, device="cpu")
            whole = torch.frombuffer(memory, dtype=dtype, count=len(memory) // dtype.itemsize)
            return whole.as_strided_(found.sizes, found.strides, offset)
        empty = torch.empty(0, dtype=dtype, device=memory.device)
        return empty.set_(memory.untyped_storage(), offset, found.sizes, found.strides)


_channels: weakref.WeakKeyDictionary[Extension, dict[Any, _Channel]] = weakref.WeakKeyDictionary()


def _channel(extension: Extension, device: Any) -> _Channel:
    channels = _channels.setdefault(extension, {})
    return channels.get(device) or channels.setdefault(device, _Channel(extension, device))


class _Recorded(torch.autograd.Function):
    """Makes the plugin's tape the gradient of outputs that have been computed already."""

    @staticmethod
    def forward(ctx: Any, record: tuple[Any, ...], *inputs: Any) -> tuple[Any, ...]:
        ctx.channel, ticket, outputs, changed, saved = record
        ctx.is_recorded = [output is not None for output in outputs]
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*changed)
        # The tape lives as long as the saved ticket, so that a backward pass or a checkpoint frees it.
        number = np.array(ticket)
        weakref.finalize(number, ctx.channel.ask, ("release", ticket), [], 0).atexit = False
        ctx.save_for_backward(torch.from_numpy(number), *(inputs[index] for index in saved))
        return tuple(output for output in outputs if output is not None)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *arriving: Any) -> tuple[Any, ...]:
        ticket, rest = int(ctx.saved_tensors[0]), iter(arriving)
        gradients = [next(rest) if is_recorded else None for is_recorded in ctx.is_recorded]
        tensors = sorted((g for g in gradients if g is not None), key=lambda g: not g.is_cpu)
        request = "backward", ticket, [None if g is None else wire.Given(g) for g in gradients]
        try:
            found, storages = ctx.channel.ask(request, tensors, sum(ctx.needs_input_grad))
        except errors.Error as error:
            raise translated(error) from None
        results = (g and ctx.channel.to_tensor(g, tensors, storages) for g in found)
        return tuple(next(results) if need else None for need in ctx.needs_input_grad)


def _may_overlap(tensor: Any) -> bool:
    reach = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and stride < reach:
            return True
        reach += (size - 1) * stride
    return False


def call(entry: Entry, values: list[Any], given: list[Any]) -> Any:
    """`given` has each distinct tensor among the values."""
    extension, tensors = entry.extension, sorted(given, key=lambda tensor: not tensor.is_cpu)
    channel = _channel(extension, None if not tensors or tensors[-1].is_cpu else tensors[-1].device)
    watched = (
        [i for i, t in enumerate(tensors) if t.requires_grad] if torch.is_grad_enabled() else []
    )
    # The tape has one gradient for each element in memory.
    if dense := {
        id(tensors[i]): tensors[i].contiguous() for i in watched if _may_overlap(tensors[i])
    }:
        values = wire.replaced(
            values, wire.Given, lambda x: wire.Given(dense.get(id(x.tensor), x.tensor))
        )
        tensors = [dense.get(id(tensor), tensor) for tensor in tensors]

    generator = _private.generator_state() if extension.is_random else b""
    request = extension.request(entry, values, watched, generator)
    try:
        (result, changes, ticket, saved, num_drawn), storages = channel.ask(
            request, tensors, entry.num_outputs
        )
    except errors.Error as error:
        raise extension.blamed(error, request) from None
    if num_drawn:  # PyTorch's generator moves on by as many words as the function has drawn.
        torch.empty(num_drawn, dtype=torch.int32, device="cpu").random_()

    for index, moved, _ in changes:
        if moved is not None:
            _move(tensors[index], channel.to_tensor(moved, tensors, storages), moved.location)
        torch.autograd.graph.increment_version(tensors[index])
    if not ticket:
        return wire.replaced(
            result, wire.Returned, lambda x: channel.to_tensor(x, tensors, storages)
        )

    found: list[wire.Returned] = []
    wire.replaced(result, wire.Returned, found.append)
    is_new = [x.has_gradient and x.location != wire.VIEW_OF_INPUT for x in found]
    new = [
        channel.to_tensor(x, tensors, storages) if n else None
        for x, n in zip(found, is_new, strict=True)
    ]
    written = [tensors[index] if has_gradient else None for index, _, has_gradient in changes]
    changed = [tensor for tensor in written if tensor is not None]
    if not changed and not any(is_new):
        channel.ask(("release", ticket), [], 0)
        outputs = iter(())
    else:
        outputs = iter(_Recorded.apply((channel, ticket, new + written, changed, saved), *tensors))
    # A view of an input gets its gradient from PyTorch, so it is made after that input's record.
    flags = iter(is_new)
    return wire.replaced(
        result,
        wire.Returned,
        lambda x: next(outputs) if next(flags) else channel.to_tensor(x, tensors, storages),
    )


@torch.no_grad()
def _move(tensor: Any, view: Any, location: int) -> None:
    """Repeats what `resize_` or `transpose_` has done to the function's own handle."""
    if location == wire.VIEW_OF_INPUT:
        tensor.set_(view.untyped_storage(), view.storage_offset(), view.shape, view.stride())
    else:
        tensor.resize_(view.shape).copy_(view)
