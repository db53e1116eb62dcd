"""Sending a request with PyTorch's tensors to an extension, and making tensors of its reply."""

from __future__ import annotations

import weakref
from typing import Any

import torch
from opforge import _core
from opforge._extension import Extension, wire
from opforge.torch import _cuda, _schema


class Channel:
    """Sends requests to one version of an extension, on one device."""

    def __init__(self, extension: Extension, device: Any) -> None:
        self._gpu = None if device is None else _cuda.Gpu(device)
        self._kernel = _core.TorchKernel(extension.wrapper.layout(), self._gpu, gives_arrays=True)
        self._dtypes = {n: _schema.DTYPES[name] for n, name in extension.type_names.items()}

    def ask(self, request: Any, tensors: list[Any], count: int) -> tuple[Any, dict[int, Any]]:
        """Returns the reply, and the storages by their location. CPU tensors must come first."""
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

    def to_tensor(
        self,
        found: wire.Returned,
        tensors: list[Any],
        storages: dict[int, Any],
        as_view: bool = False,
    ) -> Any:
        if found.location == wire.INPUT:
            return tensors[found.number]
        dtype = self._dtypes[found.scalar_type]
        offset = found.byte_offset // dtype.itemsize
        if found.location == wire.VIEW_OF_INPUT:
            base = tensors[found.number]
            base = base if found.origin == wire.VIEWED_INPUT else base.detach()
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
            return (whole.as_strided if as_view else whole.as_strided_)(
                found.sizes, found.strides, offset
            )
        empty = torch.empty(0, dtype=dtype, device=memory.device)
        return empty.set_(memory.untyped_storage(), offset, found.sizes, found.strides)


_channels: weakref.WeakKeyDictionary[Extension, dict[Any, Channel]] = weakref.WeakKeyDictionary()


def channel_to(extension: Extension, device: Any) -> Channel:
    channels = _channels.setdefault(extension, {})
    return channels.get(device) or channels.setdefault(device, Channel(extension, device))
