"""Sending a library to another process, which may never have seen its file."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opforge import _library
from opforge._library import Library, Options

# For each library that came from elsewhere, the one here and the newest revision that has come.
# The one here has a lineage of its own if this process had loaded the same bytes itself.
_received: dict[bytes, tuple[Library, int]] = {}


def reduce(library: Library) -> tuple[Any, ...]:
    with _library.lock:
        if not library._handle.digest:
            return _library.standard_library, ()
        origin = library._lineage, library._revision, library._path
        return restore, (library._handle.content(), tuple(library._options), origin)


@contextlib.contextmanager
def _file_with(content: bytes, original: str) -> Iterator[str]:
    """The original file if it is here too, as its dependencies may lie beside it."""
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


def restore(content: bytes, options: tuple[str, bool], origin: tuple[bytes, int, str]) -> Library:
    """A newer revision of a library that is here already reloads it. An older one changes nothing.

    So the workers of a pool follow the reloads of the process that sends them tasks.
    """
    lineage, revision, path = origin
    with _library.lock:
        own = {lib._lineage: (lib, lib._revision) for lib in _library.loaded.values()}
        library, newest = own.get(lineage) or _received.get(lineage) or (None, -1)
        if library is None or not library._is_loaded():
            with _file_with(content, path) as file:
                library = _library.load_op_library(file, **Options(*options)._asdict())
            if library._lineage not in own:
                library._lineage = lineage  # So that its maker knows it, should it be sent back.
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
