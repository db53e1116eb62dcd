"""An op's inputs, outputs and attrs, with their names in Python."""

from typing import NamedTuple

from opforge import _core


class Argument(NamedTuple):
    python_name: str
    name: str
    spec: str
    doc: str
    is_list: bool
    is_optional: bool
    is_mutable: bool
    is_strided: bool
    dims: str


class Attr(NamedTuple):
    python_name: str
    name: str
    spec: str
    doc: str
    is_list: bool
    kind: int
    is_inferred: bool
    has_default: bool


def inputs_of(op: _core.Op) -> list[Argument]:
    return [Argument(*fields) for fields in op.inputs()]


def outputs_of(op: _core.Op) -> list[Argument]:
    return [Argument(*fields) for fields in op.outputs()]


def settable_attrs_of(op: _core.Op) -> dict[int, Attr]:
    """Returns the attrs that a caller can set, by index in the op, with required attrs first."""
    attrs = op.attrs()
    return {index: Attr(*attrs[index]) for index in op.attr_parameters()}
