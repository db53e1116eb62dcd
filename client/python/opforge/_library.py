"""Library: a loaded plugin, with a function for each of its ops."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from opforge import _core, errors
from opforge._parameters import inputs_of
from opforge._wrapper import Wrapper

if TYPE_CHECKING:
    from opforge._build import Recipe
    from opforge._extension import Extension

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Options(NamedTuple):
    prefix: str = ""
    lazy_binding: bool = False


# This prefix finds a standard op even if a plugin has taken the op's name.
STANDARD_PREFIX = "OpForge>"
# The loaded libraries, by digest and prefix. `lock` guards this table and each library's version.
loaded: dict[tuple[str, str], Library] = {}
lock = threading.RLock()
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
# The lineage and revision of each library that was unloaded, by the name of each of its ops.
unloaded: dict[str, set[tuple[bytes, int]]] = {}
# Called under the lock after each load, reload and unload.
listeners: list[Callable[[], None]] = []


@contextlib.contextmanager
def _loading(path: str, recipe: Recipe | None) -> Iterator[None]:
    """Raises load errors that name a built plugin by its sources, not by its cache path."""
    try:
        yield
    except errors.Error as error:
        message = str(error)
        for file, origin in [(path, recipe), *((x._path, x._recipe) for x in loaded.values())]:
            if origin:
                message = message.replace(file, f"<the build of {origin}>")
        kind = errors.LoadError if os.path.lexists(path) else errors.MissingLibraryError
        raise kind(message) from None


class Library:
    """A loaded plugin. Each op is a function of it, named in snake case: `lib.zero_out(x)`.

    Its only other public names are `reload` and `unload`, and `os.fspath(lib)` gives its path.
    Pickling a library, or one of its functions, stores the plugin's content.
    """

    def __init__(self, handle: _core.Library, path: str, options: Options) -> None:
        self._options = options
        self._recipe: Recipe | None = None
        self._ops: dict[str, _core.Op] = {}
        self._op_functions: dict[str, _core.Function] = {}
        self._described: Extension | None = None
        # A process that receives pickles uses the lineage to tell which pickles are of the same
        # library, and the revision to tell which is the newest.
        self._lineage = os.urandom(16)
        self._revision = 0
        self._adopt(handle, path)

    def reload(self, path: StrPath | None = None, *, source: str | None = None) -> None:
        """Swaps in new code: from the same file, from `path`, or from the sources, rebuilt.

        `source` replaces the text that was given to `opforge.load`. Functions that were taken from
        the library get the new code too; existing sessions keep the old code. If the reload fails,
        the old code goes on working. A library that was unloaded is loaded again.
        """
        recipe = self._recipe if path is None else None
        if source is not None:
            if recipe is None:
                raise errors.InvalidArgumentError(
                    "`source` is for a library that opforge.load built, and cannot go with `path`."
                )
            recipe = recipe._replace(source=source)
        file = recipe.build() if recipe else absolute(self if path is None else path)
        self._replace(file, recipe)
        self._recipe = recipe

    def unload(self) -> None:
        """Retires the ops' names, so that another library may use them. Sessions keep working."""
        with lock:
            if self._is_loaded():
                self._handle.unload()
                for op in self._op_names():
                    unloaded.setdefault(op, set()).add((self._lineage, self._revision))
                self._forget()
                _announce()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"'Library' object has no attribute {name!r}")
        with lock:
            return vars(self).setdefault(name, self._member(name, self._op_function))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._public_names()})

    def __fspath__(self) -> str:
        return self._path

    def __repr__(self) -> str:
        origin = f"of {self._recipe}" if self._recipe else repr(self._path)
        return f"<opforge.Library {origin}{'' if self._is_loaded() else ', unloaded'}>"

    def _op_function(self, name: str) -> _core.Function:
        with lock:
            self._find_op(name)
            if name not in self._op_functions:
                self._op_functions[name] = _core.Function(Wrapper(self, name))
            return self._op_functions[name]

    def _extension(self) -> Extension | None:
        """The functions that the sources bind, if they are a PyTorch extension; else None."""
        if self._extension_op and self._described is None:
            from opforge._extension import Extension

            with lock:
                self._described = self._described or Extension(self, self._extension_op)
        return self._described

    def _public_names(self) -> list[str]:
        extension = self._extension()
        if extension is None:
            return list(self._ops)
        added = (["Extension"], ["Autograd"])
        own = (name for name, op in self._ops.items() if op.name.split(">")[-2:-1] not in added)
        names = dict.fromkeys([*own, *extension.overloads, *extension.constants])
        return [name for name in names if name.isidentifier() and name[0] != "_"]

    def _member(self, name: str, op_function: Callable[[str], Any], framework: str = "") -> Any:
        """An extension's function keeps its C++ signature unless it has been given a spec."""
        extension = self._extension()
        if extension is None:
            return op_function(name)
        if name in extension.classes:
            raise extension.skipped_class(name)
        if name not in extension.overloads:
            return extension.constants[name] if name in extension.constants else op_function(name)
        from opforge._extension import Function

        entry = extension.overloads[name][0]
        return (
            op_function(entry.op_function)
            if entry.is_specified
            else Function(self, name, framework)
        )

    def _key(self) -> tuple[str, str]:
        return self._handle.digest, self._options.prefix

    def _op_names(self) -> set[str]:
        """Returns the names of the ops that the library defines or has kernels for."""
        return {op.name for op in self._ops.values()} | set(self._kernels)

    def _is_loaded(self) -> bool:
        return loaded.get(self._key()) is self

    def _adopt(self, handle: _core.Library, path: str) -> None:
        self._handle = handle
        self._path = path
        self._ops = {op.function: op for op in handle.ops()}
        self._extension_op = next((n for n, op in self._ops.items() if _calls_an_extension(op)), "")
        self._defined = {op.name for op in self._ops.values()}
        # Maps each op that the library has kernels for to whether any of them is asynchronous.
        self._kernels: dict[str, bool] = {}
        for op, is_async, *_ in handle.kernels():
            self._kernels[op] = self._kernels.get(op, False) or is_async
        loaded[self._key()] = self
        _announce()

    def _forget(self) -> None:
        del loaded[self._key()]
        for name in [name for name in vars(self) if name[0] != "_"]:
            del vars(self)[name]
        self._ops, self._op_functions, self._extension_op, self._described = {}, {}, "", None

    def _replace(self, path: str, recipe: Recipe | None = None) -> None:
        with lock, _loading(path, recipe):
            if self._is_loaded():
                handle = self._handle.reload(os.fsencode(path))
                if handle.digest == self._handle.digest:
                    self._path = path
                    return
                self._forget()
            else:
                handle = _core.Library.load(os.fsencode(path), *self._options)
                if other := loaded.get((handle.digest, self._options.prefix)):
                    raise errors.LoadError(f"Cannot reload {path}: it is loaded as {other!r}.")
            self._adopt(handle, path)
            self._revision += 1

    def _find_op(self, name: str) -> _core.Op:
        with lock:
            if name in self._ops:
                return self._ops[name]
            if not self._is_loaded():
                raise errors.UnknownOpError(f"{self!r} has no ops. reload() loads it again.")
            import difflib

            near = [function for function, op in self._ops.items() if op.name == name]
            near = near or difflib.get_close_matches(name, self._ops, n=1)
            hint = (
                f"Did you mean {near[0]!r}?"
                if near
                else f"Its ops are: {', '.join(self._public_names())}."
            )
            raise errors.UnknownOpError(f"{self!r} has no op {name!r}. {hint}")

    def _registered_name(self, op: _core.Op) -> str:
        """The op's own name, or the alias of a standard op whose name a plugin has taken."""
        with lock:
            others = () if self._handle.digest else loaded.values()
            is_taken = any(other is not self and op.name in other._defined for other in others)
        return STANDARD_PREFIX + op.name if is_taken else op.name

    def _contributors(self, op: _core.Op) -> list[Library]:
        """Returns the loaded libraries, except others that define their own op of this name."""
        with lock:
            return [x for x in loaded.values() if x is self or op.name not in x._defined]

    def _find_op_and_providers(self, name: str) -> tuple[_core.Op, dict[tuple[str, str], bool]]:
        """Returns the op, and maps each library with kernels for it to whether any is async."""
        with lock:
            op = self._find_op(name)
            return op, {
                library._key(): library._kernels[op.name]
                for library in self._contributors(op)
                if op.name in library._kernels
            }


def _calls_an_extension(op: _core.Op) -> bool:
    is_named_so = "Extension" in op.name.split(">")[-2:-1]
    return is_named_so and [x.name for x in inputs_of(op)] == ["request", "on_cpu", "on_gpu"]


def _announce() -> None:
    for listener in listeners:
        listener()


def absolute(path: StrPath) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise errors.ArgumentTypeError(f"Expected the path of a library, but got {path!r}.")
    name = os.fsdecode(path)
    return name if os.path.isabs(name) or not name else os.path.join(os.getcwd(), name)


def load_op_library(path: StrPath, *, prefix: str = "", lazy_binding: bool = False) -> Library:
    """Loads a plugin: native code, with all the rights of this process.

    Loading the same bytes again, from any path, returns the same library. With `prefix`, the ops
    are registered as "prefix>Op", so that the plugin can be loaded beside another plugin with the
    same op names. The Python function names stay the same. `lazy_binding` accepts a plugin with
    undefined functions; calling such a function ends the process.
    """
    return load_file(absolute(path), Options(prefix, bool(lazy_binding)))


def load_file(file: str, options: Options, recipe: Recipe | None = None) -> Library:
    errors._check_type("prefix", options.prefix, str)
    with lock, _loading(file, recipe):
        handle = _core.Library.load(os.fsencode(file), *options)
        return loaded.get((handle.digest, options.prefix)) or Library(handle, file, options)


@functools.cache
def standard_library() -> Library:
    with lock:
        return loaded.get(("", "")) or Library(_core.Library.standard(), "<standard>", Options())
