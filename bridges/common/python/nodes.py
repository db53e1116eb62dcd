"""For the frameworks whose graphs hold an op as a node, which a prebuilt native library runs."""

import os
from typing import Any

from opforge import _core, errors
from opforge._bridge.use import Use


def native_library(framework: str, remedy: str = "Install OpForge again.") -> str:
    """The path of a bridge's library, which is installed beside libopforge.so."""
    path = os.path.join(os.fsdecode(_core.installation()[1]), f"libopforge_{framework}.so")
    if not os.path.exists(path):
        raise errors.MissingLibraryError(f"This installation lacks {path}. {remedy}")
    return path


def implied_attrs(use: Use) -> dict[str, Any]:
    """The attrs that the inputs decide: a length, a type's name, or a list of such names."""
    attrs: dict[str, Any] = {}
    for argument, types in zip(use.op.inputs, use.group_inputs(use.input_types), strict=True):
        if argument.length_attr:
            attrs[argument.length_attr] = len(types)
        if argument.type_list_attr:
            attrs[argument.type_list_attr] = types
        if argument.type_attr and types:
            attrs[argument.type_attr] = types[0]
    return attrs
