"""Builds and loads C++ sources, with the same code and cache as `opforge build`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from opforge import _core, _library, errors
from opforge._library import Library, Options, StrPath


class Recipe(NamedTuple):
    sources: tuple[str, ...]
    source: str
    flags: tuple[str, ...]
    compiler: str
    cache_folder: str

    def __str__(self) -> str:
        names = [os.path.basename(path) for path in self.sources]
        return ", ".join([*names, "inline source"] if self.source else names)

    def build(self) -> str:
        """Builds the plugin if necessary, and returns its path in the cache."""
        arguments = tuple(map(os.fsencode, (*self.sources, *self.flags)))
        try:
            plugin, printed = _core.build(
                arguments, self.source, os.fsencode(self.compiler), os.fsencode(self.cache_folder)
            )
        except errors.Error as error:
            raise errors.BuildError(str(error)) from None
        if printed:
            warnings.warn(printed, errors.BuildWarning, stacklevel=3)
        return os.fsdecode(plugin)


class _Key(NamedTuple):
    """Calls of `load` with equal keys share a library. A named key has no build inputs."""

    prefix: str
    name: str = ""
    sources: tuple[str, ...] | str = ()
    flags: tuple[str, ...] = ()
    compiler: str = ""


_built: dict[_Key, Library] = {}


def _listed(items: Iterable[StrPath], what: str) -> list[str]:
    if isinstance(items, str | bytes | os.PathLike):
        raise errors.ArgumentTypeError(f"`{what}` takes a list, as in {what}=[{items!r}].")
    try:
        return [os.fsdecode(item) for item in items]
    except TypeError as error:
        raise errors.ArgumentTypeError(f"`{what}` takes a list of str or paths: {error}.") from None


def _paths(items: Iterable[StrPath], what: str) -> tuple[str, ...]:
    """Returns absolute paths, so that a reload finds the files from any working folder."""
    paths = _listed(items, what)
    if any("\n" in path for path in paths):
        raise errors.InvalidArgumentError(f"`{what}` takes paths. Give C++ text as source=...")
    return tuple(map(_library.absolute, paths))


def load(
    sources: Iterable[StrPath] = (),
    *,
    source: str = "",
    name: str | None = None,
    flags: Iterable[str] = (),
    include_dirs: Iterable[StrPath] = (),
    cpu: str | None = None,
    compiler: StrPath | None = None,
    cache_dir: StrPath | None = None,
    prefix: str = "",
    lazy_binding: bool = False,
) -> Library:
    """Compiles C++ files, or the text `source`, or both, and loads the result.

    Only what has changed is compiled again. `flags` takes the options of `opforge build`, and `cpu`
    is its `--cpu`, as in "all". `compiler` overrides $CXX, and `cache_dir` overrides
    $OPFORGE_CACHE_DIR. `prefix` and `lazy_binding` are as for `load_op_library`.

    A later call with the same `name`, or with no name and the same files, flags and compiler,
    reloads the library that the first call returned. So a notebook's cell can be edited and rerun.
    """
    if not isinstance(source, str):
        raise errors.ArgumentTypeError(
            f"`source` takes C++ text, but got {source!r}. Give a file as sources=[...]."
        )
    errors._check_type("name", name or "", str)
    errors._check_type("cpu", "" if cpu is None else cpu, str)
    includes = (f"-I{path}" for path in _paths(include_dirs, "include_dirs"))
    all_flags = (*includes, *_listed(flags, "flags"))
    recipe = Recipe(
        _paths(sources, "sources"),
        source,
        all_flags if cpu is None else (*all_flags, f"--cpu={cpu}"),
        os.fsdecode(compiler or ""),
        os.path.abspath(os.fsdecode(cache_dir)) if cache_dir else "",
    )
    if not recipe.sources and not source:
        raise errors.InvalidArgumentError(
            "opforge.load needs files in `sources`, or `source` text."
        )
    plugin = recipe.build()
    unnamed = _Key(prefix, "", recipe.sources or source, all_flags, recipe.compiler)
    key = _Key(prefix, name) if name else unnamed
    with _library.lock:
        library = _built.get(key)
        if library is not None and library._is_loaded():
            library._replace(plugin, recipe)
        else:
            options = Options(prefix, bool(lazy_binding))
            library = _built[key] = _load_new(plugin, options, recipe, bool(name))
        library._recipe = recipe
        if name:
            _forget_unnamed_keys(library, keep=unnamed)
        return library


def _forget_unnamed_keys(library: Library, keep: _Key) -> None:
    """Drops the library's other unnamed keys, which describe code that it no longer has."""
    for key in _keys_of(library):
        if not key.name and key != keep:
            del _built[key]


def _keys_of(library: Library) -> list[_Key]:
    return [key for key, found in _built.items() if found is library]


def _load_new(plugin: str, options: Options, recipe: Recipe, is_named: bool) -> Library:
    """Loads a new library. A named call replaces a clashing unnamed build of the same sources."""
    try:
        return _library.load_file(plugin, options, recipe)
    except errors.LoadError as error:
        rival = _build_that_clashes(error, options.prefix)
        if rival is None or rival._recipe is None:
            raise
        has_same_sources = rival._recipe[:2] == recipe[:2]
        rival_name = next((key.name for key in _keys_of(rival) if key.name), "")
        if is_named:
            if rival_name or not has_same_sources:
                raise
        elif has_same_sources:
            command = " ".join([rival._recipe.compiler or "$CXX", *rival._recipe.flags])
            raise errors.LoadError(
                f"{error}\nThese sources are loaded already, as built by `{command}`. Pass "
                f'name="{rival_name or "..."}" to replace that library, or prefix="..." to keep '
                "both."
            ) from None
        elif recipe.source:
            raise errors.LoadError(
                f"{error}\nTo replace inline source, call lib.reload(source=...), or give each "
                "opforge.load of it the same name=."
            ) from None
        else:
            raise
    rival._replace(plugin, recipe)
    return rival


def _build_that_clashes(error: errors.LoadError, prefix: str) -> Library | None:
    """Returns the built library whose op names made a plugin fail to load, or None."""
    cause = error.__context__
    if not isinstance(cause, errors.AlreadyExistsError):
        return None
    builds = (x for x in _library.loaded.values() if x._recipe and x._options.prefix == prefix)
    return next((library for library in builds if library._path in str(cause)), None)
