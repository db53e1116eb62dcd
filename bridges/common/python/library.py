"""Bridge: the base of each framework's side. BridgedLibrary: what its `load` returns."""

from __future__ import annotations

import abc
import contextlib
import functools
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn

from opforge import _library, errors
from opforge._bridge.op import Argument, Op
from opforge._extension import Entry, Extension, through_op
from opforge._library import Library, StrPath
from opforge._tensor import Tensor

Function = Callable[..., Any]


@contextlib.contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the import of a framework, so that a missing package's error says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"opforge.{extra} needs the package {error.name}. Run: pip install 'opforge[{extra}]'",
            name=error.name,
        ) from error


class BridgedLibrary:
    """A plugin's ops in another framework, each named in snake case: `lib.zero_out(x)`.

    It follows the plugin's reloads, including those made through another bridge. Pickling it stores
    the plugin's content.
    """

    def __init__(self, bridge: Bridge, library: Library) -> None:
        self._bridge = bridge
        self._library = library
        self._refresh()

    def reload(self, path: StrPath | None = None, *, source: str | None = None) -> None:
        """Swaps in new code, as `opforge.Library.reload` does."""
        self._library.reload(path, source=source)

    def unload(self) -> None:
        """Retires the ops, so that another library may use their names."""
        self._library.unload()

    def _refresh(self) -> None:
        functions = {name: self._member(name) for name in self._library._public_names()}
        for name in [name for name in vars(self) if name[0] != "_" and name not in functions]:
            delattr(self, name)
        vars(self).update(functions)
        if extension := self._library._extension():
            self._bridge.adopt_extension(extension)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"'BridgedLibrary' object has no attribute {name!r}")
        return self._member(name)

    def _member(self, name: str) -> Any:
        library, bridge = self._library, self._bridge
        return library._member(
            name, lambda op: bridge.function(Op.named(library, op).name), bridge.framework
        )

    def __fspath__(self) -> str:
        return os.fspath(self._library)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self._bridge), self._library)

    def __repr__(self) -> str:
        return f"<the {self._bridge.name} ops of {self._library!r}>"


def library_of(path: StrPath, prefix: str, lazy_binding: bool) -> Library:
    """Loads the plugin, unless `path` is a library that is loaded already."""
    library = path._library if isinstance(path, BridgedLibrary) else path
    library = getattr(library, "__library__", library)  # An extension's module names its library.
    if isinstance(library, Library) and library._is_loaded() and not prefix:
        return library
    return _library.load_op_library(path, prefix=prefix, lazy_binding=lazy_binding)


def _restore(kind: type[Bridge], library: Any) -> Any:
    """Unpickles a BridgedLibrary. `library` may be a stand-in for a failed load."""
    return kind._instance.load(library) if isinstance(library, Library) else library


def _restore_function(kind: type[Bridge], library: Any, function: str) -> Any:
    return getattr(_restore(kind, library), function)


class _Picklable:
    """A function that pickles with its library. A plain function would pickle only by name."""

    def __init__(self, function: Function, reduction: tuple[Any, ...]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._reduction = reduction

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduction

    def __repr__(self) -> str:
        return f"<op {self._function.__name__}>"


class Bridge(abc.ABC):
    """Each subclass has one instance."""

    name: ClassVar[str]
    framework: ClassVar[str] = ""  # The module whose tensors an extension's functions return.
    types: ClassVar[frozenset[str]]  # The element types that the framework has.
    lacks_attrs: ClassVar[frozenset[str]] = frozenset()  # Kinds, as in "list(tensor)".
    _instance: ClassVar[Bridge]

    def __init__(self) -> None:
        type(self)._instance = self
        self._functions: dict[Op, Function] = {}
        self._adapted: dict[Op, Function] = {}
        self._libraries: dict[Library, BridgedLibrary] = {}
        _library.listeners.append(self._refresh)

    @abc.abstractmethod
    def make_function(self, op: Op) -> Function:
        """Called once for each version of an op that is not skipped."""

    def prepare(self) -> None:  # noqa: B027
        """Called at the start of each `load`."""

    def retire(self, ops: Sequence[Op]) -> None:  # noqa: B027
        """Called when these op versions have been reloaded or unloaded."""

    def load(
        self, path: StrPath, *, prefix: str = "", lazy_binding: bool = False
    ) -> BridgedLibrary:
        """Loads a plugin as `opforge.load_op_library` does, and gives its ops in this framework.

        In place of a path, it takes a library that is loaded already.
        """
        self.prepare()
        with _library.lock:
            library = library_of(path, prefix, lazy_binding)
            if library not in self._libraries:
                self._libraries[library] = BridgedLibrary(self, library)
            return self._libraries[library]

    def function(self, name: str) -> Function:
        """Returns the function for any registered op. A skipped op's function raises the reason."""
        if (function := self._functions.get(Op.find(name))) is not None:
            return function
        with _library.lock:
            op = Op.find(name)
            if op not in self._functions:
                function = self._skip(op) or self.make_function(op)
                reduction = _restore_function, (type(self), op.library, op.function)
                self._functions[op] = self.make_picklable(function, reduction)
            return self._functions[op]

    def in_place_of(self, library: Library, function: str) -> Function:
        """Returns the function that handles this framework's tensors for a library's op."""
        op = Op.named(library, function)
        if op not in self._adapted:
            self.prepare()
            self._adapted[op] = self.adapted(op)
        return self._adapted[op]

    def adapted(self, op: Op) -> Function:
        """Returns the op's function in this framework, with its own function's parameters."""
        function = self.function(op.name)
        return lambda *args, name=None, **kwargs: function(*args, **kwargs)

    def adopt_extension(self, extension: Extension) -> None:
        """Defines the op of each function that can be traced, so that an exporter finds it."""
        for entry in extension.entries:
            if entry.has_result_types:
                self.function(Op.named(extension.library, entry.op_function).name)

    def call_extension(self, entry: Entry, values: list[Any], given: list[Any]) -> Any:
        """Runs a function of an extension. `given` has the tensors among the values."""
        return through_op.call(entry, values, self.name)

    def make_picklable(self, function: Function, reduction: tuple[Any, ...]) -> Function:
        """Gives a function like `function`, for which `__reduce__` returns `reduction`."""
        return _Picklable(function, reduction)

    def why_skipped(self, op: Op) -> str:
        """Returns the reason why the framework can never run the op, or "" if it can."""
        reasons = [self._obstacle(argument) for argument in (*op.inputs, *op.outputs)]
        reasons += [
            f"attr '{attr.name}' is a {attr.kind}, which it lacks"
            for attr in op.attrs
            if attr.kind in self.lacks_attrs and not attr.has_default
        ]
        reason = next(filter(None, reasons), "")
        return reason and f"{op.name} cannot run in {self.name}: {reason}."

    def python_function(self, op: Op, call: Function, extra: Sequence[str] = ()) -> Function:
        """A function with the op's parameters and docs, which follows reloads.

        It calls `call(op, arguments, attrs, **options)` with the current version of the op, a list
        for each declared input, attrs by the op's names, and the keywords among `extra`.
        On the tensors of an OpForge graph, as in a gradient function, it adds a node instead.
        """
        # If an option has the name of one of the op's parameters, the option gets an underscore.
        own = {x.python_name for x in op.inputs} | {attr.python_name for attr in op.attrs}
        keywords = {name + "_" * (name in own): name for name in extra}

        def function(*args: Any, **kwargs: Any) -> Any:
            if not op.is_current:
                return self.function(Op.named(op.library, op.function).name)(*args, **kwargs)
            options = {name: kwargs.pop(key) for key, name in keywords.items() if key in kwargs}
            inputs, attrs = op.declared_signature.match(args, kwargs)
            pairs = zip(op.declared_inputs, inputs, strict=True)
            arguments = [_listed(op, *pair) for pair in pairs]
            if any(isinstance(value, Tensor) for values in arguments for value in values):
                return op.call_in_opforge(arguments, attrs)
            return call(op, arguments, attrs, **options)

        parameters = [p for p in op.wrapper.signature().parameters.values() if p.name in own]
        parameters += [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in keywords
        ]
        vars(function)["__signature__"] = inspect.Signature(parameters)
        return _described(function, op)

    def _obstacle(self, argument: Argument) -> str:
        if argument.is_ref:
            return f"'{argument.name}' is a Ref to a variable, which only OpForge's graphs have"
        if argument.dtype == "resource":
            return f"'{argument.name}' is a resource, which only OpForge's own runtime has"
        if self.types.isdisjoint(argument.types):
            return f"'{argument.name}' has type {' or '.join(argument.types)}, which it lacks"
        return ""

    def _skip(self, op: Op) -> Function | None:
        reason = self.why_skipped(op)

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise errors.UnimplementedError(reason)

        return _described(refuse, op) if reason else None

    def _refresh(self) -> None:
        outdated = [op for op in self._functions if not op.is_current]
        for op in outdated:
            del self._functions[op]
            self._adapted.pop(op, None)
        if outdated:
            self.retire(outdated)
        for library in self._libraries.values():
            library._refresh()


def _described(function: Function, op: Op) -> Function:
    function.__name__ = function.__qualname__ = op.function
    function.__doc__ = op.wrapper.doc()
    return function


def _listed(op: Op, argument: Argument, value: Any) -> list[Any]:
    if not argument.is_list or isinstance(value, list | tuple):
        return argument.group(value)
    raise errors.ArgumentTypeError(
        f"{op.function}(): input '{argument.python_name}' takes a list of tensors, "
        f"but got a {type(value).__name__}"
    )
