"""How a function of an extension is called with PyTorch's tensors: directly, or as its op."""

from collections.abc import Callable
from typing import Any

import torch
from opforge import _core, _library, errors
from opforge._extension import Entry, Function, through_op, wire
from opforge.torch import _direct_call, _private, _tangents
from opforge.torch._errors import translated

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def is_traced(tensor: Any) -> bool:
    return tensor.is_meta or (type(tensor) not in _PLAIN_TYPES and _private.is_fake(tensor))


def _returns_as_its_op(entry: Entry) -> bool:
    return all(result in ("Tensor", "Tensor[]") for result in entry.results)


def call(entry: Entry, values: list[Any], given: list[Any]) -> Any:
    """`given` has each distinct tensor among the values."""
    if not all(isinstance(tensor, torch.Tensor) for tensor in given):
        made = {id(value): torch.as_tensor(value) for value in given}
        values = wire.replaced(values, wire.Given, lambda x: wire.Given(made[id(x.tensor)]))
        given = list(made.values())
    try:
        if any(map(is_traced, given)):
            return through_op.call(entry, values, "Tracing")
        if _private.is_transforming():
            return through_op.call(entry, values, "torch.func")
        if _core.torch_has_forward_mode() and any(map(_tangents.has_tangent, given)):
            return through_op.call(entry, values, "Forward mode")
        # The op has the gradient that the author has registered for it.
        is_ordinary = entry.is_specified and not entry.is_writer and _returns_as_its_op(entry)
        if is_ordinary and through_op.is_possible(entry, values):
            return through_op.call(entry, values, "")
        return _direct_call.call(entry, values, given)
    except errors.Error as error:
        raise translated(error) from None


# By the function and the version of its library.
_compilable: dict[Function, Callable[..., Any]] = {}
_library.listeners.append(_compilable.clear)


def compilable(function: Function) -> Callable[..., Any]:
    if function not in _compilable:
        _compilable[function] = _make_compilable(function)
    return _compilable[function]


def _make_compilable(function: Function) -> Callable[..., Any]:
    """A function that cannot be traced breaks the graph, so no write of its can be lost."""
    entries = function.overloads()
    reason = entries[0].missing_spec("torch.compile").message
    eager: Callable[..., Any] = torch.compiler.disable(function.run, reason=reason)

    def is_traceable(entry: Entry) -> bool:
        has_all = all(p.in_op or p.has_default or p.type[-1] == "?" for p in entry.parameters)
        return entry.has_result_types and has_all and _returns_as_its_op(entry)

    if not all(map(is_traceable, entries)):
        return eager

    @torch.compiler.allow_in_graph  # type: ignore[misc]
    def traced(*args: Any, **kwargs: Any) -> Any:
        return function.run(*args, **kwargs)

    if all(entry.is_specified or entry.results for entry in entries):
        return traced  # type: ignore[no-any-return]

    def choose(*args: Any, **kwargs: Any) -> Any:
        """The op counts every tensor as changed, which not every tensor allows."""
        tensors = [x for x in (*args, *kwargs.values()) if isinstance(x, torch.Tensor)]
        for i, tensor in enumerate(tensors):
            if (
                tensor.requires_grad
                or 0 in tensor.stride()
                or any(tensor is x for x in tensors[:i])
            ):
                return eager(*args, **kwargs)
        return traced(*args, **kwargs)

    return choose
