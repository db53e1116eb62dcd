"""Sending a library to another process, which may never have seen its file."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from opforge import _library, errors
from opforge._library import Library, Options

# Maps the lineage of each library from another process to the local library and the newest revision
# received. The local library has a different lineage if this process had already loaded the same
# bytes itself.
_received: dict[bytes, tuple[Library, int]] = {}


def reduce(library: Library) -> tuple[Any, ...]:
    with _library.lock:
        if not library._handle.digest:
            return _library.standard_library, ()
        origin = library._lineage, library._revision, library._path
        earlier = {x for op in library._op_names() for x in _library.unloaded.get(op, ())}
        replaced = sorted(x for x in earlier if x[0] != library._lineage)
        return restore, (library._handle.content(), tuple(library._options), origin, replaced)


class Unloadable:
    """Stands for a library that a child process could not load. Its functions raise the reason.

    A pool's worker dies if a task cannot be unpickled, and the parent then waits for ever. If the
    task itself fails, the parent gets the error.
    """

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._refuse

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise errors.LoadError(self._reason)


@contextlib.contextmanager
def _file_with(content: bytes, original: str) -> Iterator[str]:
    """Yields a file with this content. The original is preferred, as dependencies lie beside it."""
    import tempfile  # These imports are local to keep `import opforge` fast.
    from pathlib import Path

    try:
        is_here = (
            os.path.getsize(original) == len(content) and Path(original).read_bytes() == content
        )
    except OSError:
        is_here = False
    if is_here:
        yield original
        return
    with tempfile.TemporaryDirectory(prefix="opforge-") as folder:
        copy = Path(folder, os.path.basename(original))
        copy.write_bytes(content)
        yield str(copy)


def restore(
    content: bytes,
    options: tuple[str, bool],
    origin: tuple[bytes, int, str],
    replaced: Iterable[tuple[bytes, int]] = (),
) -> Library | Unloadable:
    """Unpickles a library, after unloading those in `replaced`, which the sender has unloaded."""
    with _library.lock:
        for lineage, revision in replaced:
            library, newest = _find(lineage)
            if library is not None and newest <= revision:
                library.unload()
        try:
            return _load(content, options, origin)
        except errors.LoadError as error:
            import multiprocessing

            if multiprocessing.parent_process() is None:
                raise
            return Unloadable(str(error))


def _find(lineage: bytes) -> tuple[Library | None, int]:
    """Returns the local library for this lineage, and the newest revision that it has had."""
    own = {lib._lineage: (lib, lib._revision) for lib in _library.loaded.values()}
    return own.get(lineage) or _received.get(lineage) or (None, -1)


def _load(content: bytes, options: tuple[str, bool], origin: tuple[bytes, int, str]) -> Library:
    """Loads a library, or reloads it for a newer revision. An older revision changes nothing.

    So the workers of a pool follow the reloads of the process that sends them tasks.
    """
    lineage, revision, path = origin
    library, newest = _find(lineage)
    if library is None or not library._is_loaded():
        earlier = list(_library.loaded.values())
        with _file_with(content, path) as file:
            library = _library.load_op_library(file, **Options(*options)._asdict())
        if library not in earlier:
            library._lineage = lineage  # The sender then recognises it, if it is sent back.
    elif revision > newest:
        with _file_with(content, path) as file:
            library._replace(file)
    else:
        return library
    if library._lineage == lineage:
        library._revision = revision
    if library._path == file:
        library._path = path
    _received[lineage] = library, revision
    return library
