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


def _prefers_op(entry: Entry, given: list[Any]) -> bool:
    """Whether to call the function as its op rather than directly.

    The op is faster. But unless a gradient is registered for the op, its backward pass runs the
    function again, so a call that records a gradient is then made directly.
    """
    is_ordinary = entry.is_specified and not entry.is_writer and _returns_as_its_op(entry)
    is_recorded = torch.is_grad_enabled() and _private.any_requires_grad(*given)
    return is_ordinary and (entry.has_registered_gradient or not is_recorded)


def call(entry: Entry, values: list[Any], given: list[Any]) -> Any:
    """Calls the function on tensors. `given` lists each distinct tensor in `values` once."""
    if not all(isinstance(tensor, torch.Tensor) for tensor in given):
        made = {id(value): torch.as_tensor(value) for value in given}
        values = wire.replaced(values, wire.Given, lambda x: wire.Given(made[id(x.tensor)]))
        given = list(made.values())
    try:
        if any(map(is_traced, given)) or (given and _private.is_recording_a_graph()):
            return through_op.call(entry, values, "Tracing")
        if _private.is_transforming():
            return through_op.call(entry, values, "torch.func")
        if _core.torch_has_forward_mode() and any(map(_tangents.has_tangent, given)):
            return through_op.call(entry, values, "Forward mode")
        if _prefers_op(entry, given) and through_op.is_possible(entry, values):
            return through_op.call(entry, values, "")
        return _direct_call.call(entry, values, given)
    except errors.Error as error:
        raise translated(error) from None


# Caches each function's callable for torch.compile. It is cleared when any library changes.
_compilable: dict[Function, Callable[..., Any]] = {}
_library.listeners.append(_compilable.clear)


def compilable(function: Function) -> Callable[..., Any]:
    if function not in _compilable:
        _compilable[function] = _make_compilable(function)
    return _compilable[function]


def _make_compilable(function: Function) -> Callable[..., Any]:
    """Returns the callable that torch.compile sees in place of the function.

    A function that cannot be traced causes a graph break and runs eagerly, so compiled code cannot
    lose its writes to its arguments.
    """
    entries = function.overloads()
    reason = entries[0].missing_spec("torch.compile").message
    eager: Callable[..., Any] = torch.compiler.disable(function.run, reason=reason)

    def is_traceable(entry: Entry) -> bool:
        has_all = all(p.in_op or p.has_default or p.type[-1] == "?" for p in entry.parameters)
        return (
            (entry.is_specified or entry.has_meta)
            and entry.has_result_types
            and has_all
            and _returns_as_its_op(entry)
        )

    if not all(map(is_traceable, entries)):
        return eager

    @torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
    def traced(*args: Any, **kwargs: Any) -> Any:
        return function.run(*args, **kwargs)

    return traced  # type: ignore[no-any-return]
