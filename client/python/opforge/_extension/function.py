"""Function: what Python calls for a function that an extension binds."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from opforge import _context, _core, _frameworks, errors
from opforge._extension import arrays, through_op, wire
from opforge._extension.description import Entry

if TYPE_CHECKING:
    from opforge._library import Library


class Function:
    """Calls whichever function has this name in the library's current version.

    The arguments may be tensors of any framework. `framework` names the framework to use for a call
    whose arguments do not determine it.
    """

    def __init__(self, library: Library, name: str, framework: str = "") -> None:
        self._library, self._framework, self.__name__ = library, framework, name
        self.__doc__ = "\n\n".join(f"{e.schema}\n\n{e.doc}".strip() for e in self.overloads())
        # torch.compile runs a module's attribute lookup eagerly instead of tracing it, so the
        # callable for the compiler is found through a module.
        self._for_compiler: Any = types.ModuleType(name)
        vars(self._for_compiler)["__getattr__"] = self._find_for_compiler

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            return self._for_compiler.call(*args, **kwargs)
        return self.run(*args, **kwargs)

    def overloads(self) -> list[Entry]:
        extension = self._library._extension()
        if extension is None or self.__name__ not in extension.overloads:
            raise errors.UnknownOpError(f"{self._library!r} no longer has {self.__name__!r}.")
        return extension.overloads[self.__name__]

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        entry, values = self._choose(args, kwargs)
        found: dict[int, Any] = {}
        wire.replaced(values, wire.Given, lambda x: found.setdefault(id(x.tensor), x.tensor))
        given = list(found.values())
        bridge = _frameworks.bridge_for(given)
        if bridge is None and self._framework:
            bridge = _frameworks.bridge_named(self._framework)
        if bridge is not None:
            return bridge.call_extension(entry, values, given)
        if _context.current().graph or any(isinstance(x, _core.Output) for x in given):
            return through_op.call(entry, values, "A graph")
        if any(isinstance(x, _core.DeviceArray) for x in given):
            return through_op.call(entry, values, "A call on a DeviceArray")
        return arrays.call(entry, values, given)

    def _choose(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Entry, list[Any]]:
        """As in pybind11, an overload that needs no conversion comes before the others."""
        faults, entries = [], self.overloads()
        if len(entries) > 1:
            entries = sorted(entries, key=lambda entry: not entry.takes_exactly(args, kwargs))
        for entry in entries:
            try:
                return entry, entry.bind(args, kwargs)
            except errors.ArgumentTypeError as error:
                faults.append(error.message)
        raise errors.ArgumentTypeError("\n".join(faults))

    def _find_for_compiler(self, attribute: str) -> Callable[..., Any]:
        if attribute != "call":
            raise AttributeError(attribute)
        found: Callable[..., Any] = _frameworks.bridge_named("torch").compilable(self)
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._library, self.__name__, self._framework)

    def __repr__(self) -> str:
        return f"<function {self.__name__} of {self._library!r}>"
