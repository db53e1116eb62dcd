"""Running a function of an extension on the caller's own tensors, as PyTorch itself would."""

from collections import Counter
from typing import Any

import torch
from opforge import errors
from opforge._extension import Caller, Entry, wire
from opforge._extension.conversions import type_name
from opforge.torch import _private
from opforge.torch._errors import OpError
from opforge.torch._extension_channel import Channel, channel_to
from opforge.torch._extension_tape import Recorded


def bytes_of(tensor: Any) -> Any:
    return tensor.detach().clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


def _may_overlap(tensor: Any) -> bool:
    reach = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and stride < reach:
            return True
        reach += (size - 1) * stride
    return False


def autocast_type(entry: Entry, tensors: list[Any]) -> str:
    """Returns the name of autocast's type if the source's own autocast kernel is to run."""
    for device in entry.autocasts_on:
        is_there = any(x.is_cuda for x in tensors) == (device == "cuda")
        if is_there and torch.is_autocast_enabled(device):
            return type_name(torch.get_autocast_dtype(device))
    return ""


def _needs_copy(tensor: Any) -> bool:
    """Whether the function must be given a copy of the tensor.

    The function sees only memory, so it would miss a lazy conjugation or negation. The tape has one
    gradient for each element in memory, so a recorded tensor's elements must not overlap.
    """
    is_watched = tensor.requires_grad and torch.is_grad_enabled()
    return bool(tensor.is_conj() or tensor.is_neg() or (is_watched and _may_overlap(tensor)))


def call(entry: Entry, values: list[Any], given: list[Any]) -> Any:
    """Calls the function directly. `given` lists each distinct tensor in `values` once."""
    copies = {id(tensor): tensor.clone() for tensor in given if _needs_copy(tensor)}
    if copies:
        values = wire.replaced(
            values, wire.Given, lambda x: wire.Given(copies.get(id(x.tensor), x.tensor))
        )
    tensors = sorted((copies.get(id(x), x) for x in given), key=lambda tensor: not tensor.is_cpu)
    result = _call_on_memory(entry, values, tensors)
    for tensor in given if copies else ():
        if id(tensor) in copies and not torch.equal(bytes_of(tensor), bytes_of(copies[id(tensor)])):
            tensor.copy_(copies[id(tensor)])
    return result


def _call_on_memory(entry: Entry, values: list[Any], tensors: list[Any]) -> Any:
    extension = entry.extension
    channel = channel_to(
        extension, None if not tensors or tensors[-1].is_cpu else tensors[-1].device
    )
    default_type = torch.get_default_dtype()
    caller = Caller(
        requiring=[index for index, tensor in enumerate(tensors) if tensor.requires_grad],
        is_grad_enabled=torch.is_grad_enabled(),
        generator=_private.generator_state() if extension.is_random else b"",
        default_type="" if default_type is torch.float32 else type_name(default_type),
        autocast_type=autocast_type(entry, tensors),
    )
    request = extension.request(entry, values, caller)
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
    if ticket:
        written = [tensors[index] if is_recorded else None for index, _, is_recorded in changes]
        return _recorded(entry, channel, tensors, (result, storages, ticket, written, saved))
    return wire.replaced(result, wire.Returned, lambda x: channel.to_tensor(x, tensors, storages))


def _recorded(entry: Entry, channel: Channel, tensors: list[Any], reply: tuple[Any, ...]) -> Any:
    """Returns the function's result, with the tape as the gradient of its tensors."""
    result, storages, ticket, written, saved = reply
    found: list[wire.Returned] = []
    wire.replaced(result, wire.Returned, found.append)
    # Results that share memory are made as views, so that autograd forbids changing them in place.
    users = Counter(x[:2] for x in found)
    new = [
        channel.to_tensor(x, tensors, storages, as_view=users[x[:2]] > 1)
        if x.origin == wire.TAPE
        else None
        for x in found
    ]
    changed = [tensor for tensor in written if tensor is not None]
    is_aliased = any(a is not b and _may_share_memory(a, b) for a in changed for b in tensors)
    if is_aliased or all(x is None for x in new + written):
        channel.ask(("release", ticket), [], 0)
        if is_aliased:
            raise OpError(
                f"{entry.name} changes an argument that shares its memory with another argument, "
                "so it has no gradient. Pass a clone."
            )
        outputs = iter(())
    else:
        record = channel, entry.name, ticket, new + written, changed, saved
        outputs = iter(Recorded.apply(record, *tensors))
    # PyTorch itself computes the gradient of a view of an input, so such a view is made only after
    # any write to that input has been recorded.
    return wire.replaced(
        result,
        wire.Returned,
        lambda x: (
            next(outputs) if x.origin == wire.TAPE else channel.to_tensor(x, tensors, storages)
        ),
    )


def _may_share_memory(a: Any, b: Any) -> bool:
    def end(x: Any) -> int:
        reach = sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
        return int(x.data_ptr() + (reach + 1) * x.itemsize)

    return bool(a.numel() and b.numel() and a.data_ptr() < end(b) and b.data_ptr() < end(a))


@torch.no_grad()  # type: ignore[untyped-decorator]
def _move(tensor: Any, view: Any, location: int) -> None:
    """Repeats on the caller's tensor a `resize_`, `set_` or `transpose_` that the function did."""
    # A clone has PyTorch's own memory, which the caller can resize again.
    source = view if location == wire.VIEW_OF_INPUT else view.clone()
    tensor.set_(source.untyped_storage(), source.storage_offset(), source.shape, source.stride())
