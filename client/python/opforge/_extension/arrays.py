"""Calling a function on NumPy arrays."""

from typing import Any

import numpy as np

from opforge import _core, errors
from opforge._extension import wire
from opforge._extension.description import Entry


def _as_array(value: Any) -> Any:
    """Converts to an array. A list of Python numbers becomes int64 or float32, as in PyTorch."""
    array = np.asarray(value)
    is_literal = isinstance(value, list | tuple) and array.dtype == np.float64
    return array.astype(np.float32) if is_literal else array


def _is_usable(value: Any) -> bool:
    """Whether the function can be given the caller's own memory."""
    return (
        isinstance(value, np.ndarray)
        and value.flags.writeable
        and value.flags.aligned
        and value.dtype.isnative
        and all(stride >= 0 and stride % value.itemsize == 0 for stride in value.strides)
    )


def _bytes_under(array: Any) -> Any:
    reach = sum(
        (size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)
    )
    count = array.size and reach // array.itemsize + 1
    elements = array.view(f"V{array.itemsize}")
    return np.lib.stride_tricks.as_strided(elements, (count,), (array.itemsize,)).view(np.uint8)


def _write_back(entry: Entry, given: Any, copy: Any) -> None:
    if copy.tobytes() == _as_array(given).astype(copy.dtype, copy=False).tobytes():
        return
    if not (isinstance(given, np.ndarray) and given.flags.writeable):
        raise errors.InvalidArgumentError(
            f"{entry.name} writes to an argument that is read-only or is not an array, so the "
            "write would be lost."
        )
    given[...] = copy


def call(entry: Entry, values: list[Any], given: list[Any]) -> Any:
    """Calls the function on arrays. `given` lists each distinct tensor in `values` once."""
    extension = entry.extension
    arrays = [
        value if _is_usable(value) else np.array(a := _as_array(value), a.dtype.newbyteorder("="))
        for value in given
    ]
    places = {id(value): (wire.INPUT, index) for index, value in enumerate(given)}
    request = extension.request(entry, values)
    (result, changes, *_), storages = extension.ask(
        request, lambda value: places[id(value)], arrays, entry.num_outputs
    )

    def to_array(tensor: wire.Returned) -> Any:
        if tensor.location == wire.INPUT:
            return arrays[tensor.number]
        is_view = tensor.location == wire.VIEW_OF_INPUT
        memory = _bytes_under(arrays[tensor.number]) if is_view else storages[tensor.number]
        dtype = _core.as_dtype(extension.type_names[tensor.scalar_type])
        if 0 in tensor.sizes:
            return np.empty(tensor.sizes, dtype)
        strides = [stride * dtype.itemsize for stride in tensor.strides]
        return np.ndarray(tensor.sizes, dtype, memory, tensor.byte_offset, strides)

    for index, moved, _ in changes:
        if moved is None:
            continue
        if moved.sizes != arrays[index].shape:
            raise errors.InvalidArgumentError(
                f"{entry.name} changed the shape of an argument from {arrays[index].shape} to "
                f"{moved.sizes}, which NumPy cannot do in place. Pass an array of the new shape."
            )
        arrays[index][...] = to_array(moved)
    for value, array in zip(given, arrays, strict=True):
        if value is not array:
            _write_back(entry, value, array)
    return wire.replaced(result, wire.Returned, to_array)
