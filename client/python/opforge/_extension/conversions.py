"""Converts a Python argument to the value that a parameter takes, by its type in the schema."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from opforge import _core
from opforge._extension.wire import Given

Conversion = Callable[[Any], Any]


class TypeName(str):
    """The argument for a ScalarType, as in "float32"."""


def type_name(dtype: Any) -> str:
    """Returns the name of a dtype from any framework, such as "float32"."""
    name = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
    return name if name in _core.type_numbers else str(_core.as_dtype(dtype).name)


def _only(kinds: Any, convert: Conversion) -> Conversion:
    def checked(value: Any) -> Any:
        if not isinstance(value, kinds):
            raise TypeError
        return convert(value)

    return checked


def _tensor(value: Any) -> Given:
    if not isinstance(value, list | tuple) and not hasattr(value, "shape"):
        raise TypeError
    return Given(value)


def _real(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError
    return float(value)


def _scalar(value: Any) -> Any:
    number = value.item() if hasattr(value, "item") else value
    return (
        number
        if type(number) is bool
        else int(number)
        if isinstance(number, int)
        else _real(number)
    )


def _any(value: Any) -> Any:
    if isinstance(value, dict):
        return {_any(key): _any(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_any, value))
    if value is None or type(value) in (str, bytes):
        return value
    return _scalar(value) if isinstance(value, int | float | np.generic) else _tensor(value)


_PLAIN: dict[str, Conversion] = {
    "Tensor": _tensor,
    "int": lambda value: int(operator.index(value)),
    "float": _real,
    "bool": _only(int | np.bool_, bool),
    "Scalar": _scalar,
    "str": _only(
        str | bytes | bytearray, lambda text: str(text) if isinstance(text, str) else bytes(text)
    ),
    "Device": str,
    "ScalarType": lambda dtype: TypeName(type_name(dtype)),
}


def _parts(text: str) -> list[Conversion]:
    """Returns a conversion for each type in "(a, b)". The types may contain parentheses too."""
    parts = [""]
    for piece in re.split("(, )", text[1:-1]):
        if piece == ", " and parts[-1].count("(") == parts[-1].count(")"):
            parts.append("")
        else:
            parts[-1] += piece
    return list(map(conversion, parts))


@functools.cache
def conversion(type_text: str) -> Conversion:
    """Returns the function that converts an argument to a schema type.

    That function raises a TypeError or a ValueError for an argument of another type.
    """
    if type_text.endswith("?"):
        inner = conversion(type_text[:-1])
        return lambda value: None if value is None else inner(value)
    if type_text.endswith("[]"):
        item = conversion(type_text[:-2])
        return _only(list | tuple | range | np.ndarray, lambda items: list(map(item, items)))
    if type_text.startswith("("):
        parts = _parts(type_text)
        return lambda items: tuple(part(x) for part, x in zip(parts, items, strict=True))
    if type_text.startswith("Dict("):
        key, item = _parts(type_text[4:])
        return _only(dict, lambda items: {key(k): item(x) for k, x in items.items()})
    return _PLAIN.get(type_text, _any)


def is_exact(type_text: str, value: Any) -> bool:
    """Whether the value holds tensors exactly where the schema type expects tensors."""
    kind = type_text.removesuffix("?")
    if value is None or kind == "Any":
        return True
    if kind.endswith("[]"):
        return isinstance(value, list | tuple | range) and all(
            is_exact(kind[:-2], x) for x in value
        )
    return (kind == "Tensor") == (hasattr(value, "shape") and not isinstance(value, np.generic))
