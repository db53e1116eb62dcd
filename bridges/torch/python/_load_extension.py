"""`load_extension`, which stands in for `torch.utils.cpp_extension.load`."""

from __future__ import annotations

import os
import re
import shlex
import types
from collections.abc import Iterable
from typing import Any

from opforge import _build, _library, errors
from opforge._extension import Function
from opforge._library import Library, StrPath
from opforge.torch._registration import bridge

# The lists of sources that have been loaded under each name.
_loaded: dict[str, list[list[str]]] = {}


def _words(flags: Iterable[str] | None) -> list[str]:
    """PyTorch joins the flags into a shell command, so one string may hold several."""
    return shlex.split(flags if isinstance(flags, str) else " ".join(flags or ()))


def _prefix(name: str, sources: list[str]) -> str:
    """Returns a prefix that no standard op and no other extension of this name has."""
    with _library.lock:
        known = _loaded.setdefault(name, [])
        if sources not in known:
            known.append(sources)
        version = known.index(sources)
    return re.sub(r"^(?![A-Za-z])", "extension", name) + (f"_v{version}" if version else "")


def load_extension(
    name: str,
    sources: StrPath | Iterable[StrPath],
    extra_cflags: Iterable[str] | None = None,
    extra_cuda_cflags: Iterable[str] | None = None,
    extra_sycl_cflags: Iterable[str] | None = None,
    extra_ldflags: Iterable[str] | None = None,
    extra_include_paths: Iterable[StrPath] | None = None,
    build_directory: StrPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """Compiles a C++ extension that was written for PyTorch, without PyTorch's headers.

    It takes the arguments of `torch.utils.cpp_extension.load` and has the same result: a module of
    the functions that PYBIND11_MODULE binds, or the library's path with `is_python_module=False`.
    The operators of TORCH_LIBRARY appear under their own namespace in `torch.ops`.

    `build_directory` is used as the build cache, and `verbose` shows the compiler's warnings. CUDA
    is used if a source is a CUDA source, whatever `with_cuda` says.
    """
    if is_standalone or with_sycl:
        raise errors.UnimplementedError("load_extension builds neither programs nor SYCL code.")
    errors._check_type("name", name, str)
    if not (name.isascii() and name.isidentifier()):
        raise errors.InvalidArgumentError(f"`name` must be an identifier, but is {name!r}.")
    paths = list(
        map(
            _library.absolute,
            [sources] if isinstance(sources, str | bytes | os.PathLike) else sources,
        )
    )
    flags = [f"-DTORCH_EXTENSION_NAME={name}", *([] if verbose else ["-w"]), *_words(extra_cflags)]
    flags += [*(f"--nvcc={word}" for word in _words(extra_cuda_cflags)), *_words(extra_ldflags)]
    prefix = _prefix(name, paths)
    library = _build.load(
        paths,
        name=prefix,
        flags=[flag for flag in flags if not flag.startswith("-D_GLIBCXX_USE_CXX11_ABI")],
        include_dirs=extra_include_paths or (),
        cache_dir=build_directory,
        prefix=prefix,
    )
    bridge.load(library)
    return _module(name, library) if is_python_module else os.fspath(library)


def _module(name: str, library: Library) -> types.ModuleType:
    top, extension = types.ModuleType(name), library._extension()
    vars(top).update(__file__=os.fspath(library), __library__=library)
    if extension is None:
        return top

    def skipped(class_name: str) -> type:
        def refuse(*args: Any, **kwargs: Any) -> None:
            raise extension.skipped_class(class_name)

        return type(class_name, (), {"__new__": refuse})

    members = {e.name: Function(library, e.name, "torch") for e in extension.entries if not e.space}
    for path, member in {
        **{c: skipped(c) for c in extension.classes},
        **extension.constants,
        **members,
    }.items():
        *scopes, last = path.split(".")
        module = top
        for scope in scopes:
            module = vars(module).setdefault(scope, types.ModuleType(f"{module.__name__}.{scope}"))
        setattr(module, last, member)
    return top
