"""From C++ sources to a loaded library, through the code and the cache of `opforge build`."""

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
        """Returns the path of the plugin, in the cache."""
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


# The libraries that load() has made, by their name or else their sources, and their prefix.
_built: dict[tuple[object, str], Library] = {}


def _listed(items: Iterable[StrPath], what: str) -> list[str]:
    if isinstance(items, str | bytes | os.PathLike):
        raise errors.ArgumentTypeError(f"`{what}` takes a list, as in {what}=[{items!r}].")
    try:
        return [os.fsdecode(item) for item in items]
    except TypeError as error:
        raise errors.ArgumentTypeError(f"`{what}` takes a list of str or paths: {error}.") from None


def _paths(items: Iterable[StrPath], what: str) -> tuple[str, ...]:
    """Absolute, so that a reload finds them whatever the working folder is by then."""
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

    Only what has changed is compiled again. `flags` are those of `opforge build`, and `cpu` is its
    `--cpu`, as in "all". `compiler` stands in for $CXX, and `cache_dir` for $OPFORGE_CACHE_DIR.
    `prefix` and `lazy_binding` are as for `load_op_library`.

    A later call with the same `name`, or with no name and the same files, reloads the library that
    the first call returned. So a notebook's cell can be edited and run again.
    """
    if not isinstance(source, str):
        raise errors.ArgumentTypeError(
            f"`source` takes C++ text, but got {source!r}. Give a file as sources=[...]."
        )
    errors._check_type("name", name or "", str)
    errors._check_type("cpu", "" if cpu is None else cpu, str)
    recipe = Recipe(
        _paths(sources, "sources"),
        source,
        (
            *(f"-I{path}" for path in _paths(include_dirs, "include_dirs")),
            *_listed(flags, "flags"),
            *([] if cpu is None else [f"--cpu={cpu}"]),
        ),
        os.fsdecode(compiler or ""),
        os.path.abspath(os.fsdecode(cache_dir)) if cache_dir else "",
    )
    if not recipe.sources and not source:
        raise errors.InvalidArgumentError(
            "opforge.load needs files in `sources`, or `source` text."
        )
    plugin = recipe.build()
    key = (name or recipe.sources or source, prefix)
    with _library.lock:
        library = _built.get(key)
        if library is not None and library._is_loaded():
            library._replace(plugin, recipe)
        else:
            options = Options(prefix, bool(lazy_binding))
            library = _built[key] = _load_new(plugin, options, recipe, bool(name))
        library._recipe = recipe
        return library


def _load_new(plugin: str, options: Options, recipe: Recipe, is_named: bool) -> Library:
    try:
        return _library.load_file(plugin, options, recipe)
    except errors.LoadError as error:
        cause = error.__context__
        clashes_with_a_build = isinstance(cause, errors.AlreadyExistsError) and any(
            library._recipe and library._path in str(cause) for library in _library.loaded.values()
        )
        if is_named or not recipe.source or not clashes_with_a_build:
            raise
        raise errors.LoadError(
            f"{error}\nTo replace inline source, call lib.reload(source=...), or give each "
            "opforge.load of it the same name=."
        ) from None
