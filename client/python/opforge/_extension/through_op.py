"""Calling a function as its op, for a framework that traces, and for a graph."""

from typing import Any

from opforge._extension import wire
from opforge._extension.conversions import type_name
from opforge._extension.description import Entry
from opforge._parameters import inputs_of, settable_attrs_of


def is_possible(entry: Entry, values: list[Any]) -> bool:
    """Whether this call can run as the function's op.

    The op may lack a parameter only if the call leaves that parameter at its default.
    """
    pairs = zip(entry.parameters, values, strict=True)
    return entry.has_result_types and all(p.in_op or value == p.default for p, value in pairs)


def _types_from_meta(entry: Entry, values: list[Any]) -> list[Any]:
    """Runs the Meta kernel, and returns the type name of each result that holds tensors.

    A result that is a list of tensors gets a list of names.
    """
    extension = entry.extension

    def describe(tensor: Any) -> list[int]:
        # A size that is unknown is taken to be 1, as only the types are wanted.
        sizes = [1 if size is None else int(size) for size in tensor.shape or ()]
        return [wire.META, extension.scalar_type(type_name(tensor.dtype)), *sizes]

    def result_type(tensor: wire.Returned) -> str:
        return extension.type_names[tensor.scalar_type]

    result = extension.ask(extension.request(entry, values), describe)[0][0]
    types = wire.replaced(result, wire.Returned, result_type)
    parts = types if isinstance(types, tuple) else [types]
    pairs = zip(parts, entry.results, strict=True)
    return [
        part or "float32" if kind != "Tensor[]" else part
        for part, kind in pairs
        if "Tensor" in kind
    ]


def call(entry: Entry, values: list[Any], purpose: str) -> Any:
    """Calls the function as its op.

    `purpose` names the feature that needs the op. It appears in the error that asks for a spec.
    """
    if not is_possible(entry, values):
        raise entry.missing_spec(purpose)
    library = entry.extension.library
    op = library._find_op(entry.op_function)
    attrs = {attr.name: attr for attr in settable_attrs_of(op).values()}
    names = {x.name: x.python_name for x in inputs_of(op)}
    names |= {name: attr.python_name for name, attr in attrs.items()}
    keywords = {}
    for parameter, value in zip(entry.parameters, values, strict=True):
        attr = attrs.pop(parameter.in_op, None)
        if attr and attr.is_list and not isinstance(value, list):
            value = [] if value is None else [value]
        if parameter.in_op and (value is not None or not attr):
            keywords[names[parameter.in_op]] = wire.replaced(value, wire.Given, lambda x: x.tensor)
    if attrs and not entry.is_specified:
        # The attrs that are left are the types of the results, in order.
        in_order = [names[name] for _, name, *_ in op.attrs() if name in attrs]
        keywords.update(zip(in_order, _types_from_meta(entry, values), strict=True))
    result = library._op_function(entry.op_function)(**keywords)
    if entry.results == ["Tensor[]"] and not isinstance(result, list):
        return list(result) if isinstance(result, tuple) else [result]
    return tuple(result) if isinstance(result, tuple) else result
