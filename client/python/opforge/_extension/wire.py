"""Python's side of the format that framework/compat/torch/ops/wire.h describes."""

import struct
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, NamedTuple

from opforge import errors

_HEAD, _REAL = struct.Struct("<cq"), struct.Struct("<cd")
_LETTERS = {NoneType: b"N", bool: b"B", int: b"I", str: b"S", bytes: b"Y"}
_LETTERS |= {list: b"L", tuple: b"U", dict: b"M"}

# Where a tensor is. framework/compat/torch/ops/reply.h has the meaning of each.
INPUT, VIEW_OF_INPUT, ON_CPU, ON_GPU, META = range(5)
# Where a result's gradient goes.
CONSTANT, TAPE, VIEWED_INPUT = range(3)


class Given:
    """Wraps the argument for a tensor parameter. The tensor may belong to any framework."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor


class Returned(NamedTuple):
    """A tensor in a reply. If it is one of the inputs, only the first two fields are set."""

    location: int
    number: int
    scalar_type: int = 0
    byte_offset: int = 0
    origin: int = CONSTANT
    sizes: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()


def encode(value: Any, describe: Callable[[Any], Sequence[int]]) -> bytearray:
    """Encodes a value. `describe` returns the numbers that stand for the tensor of each Given."""
    data = bytearray()
    try:
        _append(data, value, describe)
    except struct.error:
        raise errors.InvalidArgumentError("An integer does not fit in 64 bits.") from None
    return data


def _append(data: bytearray, value: Any, describe: Callable[[Any], Sequence[int]]) -> None:
    kind = type(value)
    if kind is Given:
        numbers = describe(value.tensor)
        data += struct.pack(f"<cq{len(numbers)}q", b"T", len(numbers), *numbers)
    elif kind is float:
        data += _REAL.pack(b"D", value)
    elif kind is str or kind is bytes:
        raw = value.encode() if kind is str else value
        data += _HEAD.pack(_LETTERS[kind], len(raw)) + raw
    elif kind is list or kind is tuple or kind is dict:
        items = [part for pair in value.items() for part in pair] if kind is dict else value
        data += _HEAD.pack(_LETTERS[kind], len(items))
        for item in items:
            _append(data, item, describe)
    else:
        data += _HEAD.pack(_LETTERS[kind], value or 0)


def decode(data: bytes, position: int = 0) -> tuple[Any, int]:
    """Gives the value at a position, with a Returned for each tensor, and the position after it."""
    letter, number = _HEAD.unpack_from(data, position)
    position += _HEAD.size
    if letter in b"LUM":
        items = []
        for _ in range(number):
            item, position = decode(data, position)
            items.append(item)
        if letter == b"M":
            return dict(zip(items[::2], items[1::2], strict=True)), position
        return items if letter == b"L" else tuple(items), position
    if letter == b"T":
        numbers = struct.unpack_from(f"<{number}q", data, position)
        middle = (number + 5) // 2
        layout = (numbers[5:middle], numbers[middle:]) if number > 2 else ()
        return Returned(*numbers[:5], *layout), position + 8 * number
    if letter in b"SY":
        raw = data[position : position + number]
        return raw.decode(errors="replace") if letter == b"S" else raw, position + number
    if letter == b"D":
        return _REAL.unpack_from(data, position - _HEAD.size)[1], position
    return number if letter == b"I" else bool(number) if letter == b"B" else None, position


def replaced(value: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    """Returns the value with each item of type `kind` replaced by `replace(item)`, in order."""
    if type(value) is kind:
        return replace(value)
    if type(value) is dict:
        return {key: replaced(item, kind, replace) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([replaced(item, kind, replace) for item in value])
    return value
