"""Recognises other frameworks' tensors, so that an op's function can pass them to a bridge."""

import contextlib
import functools
import importlib
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

from opforge import _core

# For each framework, the names of its tensors' classes, and the module with its bridge's `load`.
_FRAMEWORKS = {
    "torch": (["Tensor"], "opforge.torch"),
    "jax": (["Array"], "opforge.jax"),
    "tensorflow": (["Tensor", "Variable"], "opforge.tensorflow"),
}


@functools.cache
def bridge_named(framework: str) -> Any:
    return importlib.import_module(_FRAMEWORKS[framework][1]).load.__self__


def bridge_for(values: Iterable[Any]) -> Any:
    """Returns the bridge for the first value that is a framework's tensor, or None."""
    for value in values:
        for name, (classes, _) in _FRAMEWORKS.items():
            module = sys.modules.get(name)
            if module and any(isinstance(value, getattr(module, kind, ())) for kind in classes):
                return bridge_named(name)
    return None


def export_from_gpu(value: Any, stream: int) -> Any:
    """Returns a DLPack capsule. PyTorch exports a tensor only while its GPU is current."""
    torch = sys.modules.get("torch")
    is_torch = torch is not None and isinstance(value, torch.Tensor)
    with torch.cuda.device(value.device) if torch and is_torch else contextlib.nullcontext():
        return value.__dlpack__(stream=stream)


def traceable(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a library's function so that `torch.compile` can trace it. Packages use this.

    Any other value, such as the library's `reload`, is returned unchanged.
    """
    if not isinstance(function, _core.Function):
        return function
    library, name = function._wrapper.library, function.__name__
    # torch.compile evaluates a module's attribute directly, and does not trace the lookup.
    lookup: Any = types.ModuleType(name)

    def find(attribute: str) -> Any:
        if attribute == "operator":
            return bridge_named("torch").function(library._registered_name(library._find_op(name)))
        if attribute == "tuple_type":
            return function._wrapper.layout().in_place_tuple_type
        raise AttributeError(attribute)

    def call(*args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            kwargs.pop("name", None)
            result = lookup.operator(*args, **kwargs)
            return lookup.tuple_type(*result) if isinstance(result, tuple) else result
        return function(*args, **kwargs)

    lookup.__getattr__ = find
    call.__module__ = sys._getframe(1).f_globals["__name__"]  # Pickle finds it there, by its name.
    return functools.update_wrapper(call, function, ("__name__", "__qualname__", "__doc__"), ())
