"""Graphs, variables and traces in files. Each save replaces its file atomically."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from opforge import _core, errors
from opforge._graph import Graph
from opforge._session import Session

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _encode(path: Path) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise errors.ArgumentTypeError(f"`path` must be a path, but got {path!r}.")
    return os.fsencode(path)


def _of_graph(graph: Graph) -> _core.Graph:
    if not isinstance(graph, Graph):
        raise errors.ArgumentTypeError(f"`graph` must be a Graph, but got {graph!r}.")
    return graph._handle


def _of_session(session: Session) -> _core.Session:
    if not isinstance(session, Session):
        raise errors.ArgumentTypeError(f"`session` must be a Session, but got {session!r}.")
    return session._open_handle()


def save_graph(graph: Graph, path: Path) -> None:
    """Writes a protobuf that TensorFlow reads too: text if `path` ends in ".pbtxt", else binary."""
    _core.save_graph(_of_graph(graph), _encode(path))


def load_graph(path: Path, signature: str = "serving_default") -> Graph:
    """Reads a graph that OpForge saved or TensorFlow froze, or the folder of a SavedModel.

    For a SavedModel it reads one signature and the values of the variables, and `graph.signature`
    names the signature's tensors. Load the plugins for the graph's ops first.
    """
    errors._check_type("signature", signature, str)
    graph = Graph()
    if signature == "serving_default":
        graph._handle = _core.load_graph(_encode(path))
    else:
        graph._handle = _core.load_saved_model(_encode(path), signature)
    return graph


def draw_graph(graph: Graph, path: Path) -> None:
    """Draws scopes, shapes and devices to a ".svg" file, which needs Graphviz, or a ".dot" file."""
    _core.draw_graph(_of_graph(graph), _encode(path))


def save_variables(session: Session, path: Path) -> None:
    """Writes every variable of the session's graph, by its node's name, as safetensors."""
    _core.save_variables(_of_session(session), _encode(path))


def restore_variables(session: Session, path: Path) -> None:
    """Sets every variable of the session's graph from the file, or raises and sets none."""
    _core.restore_variables(_of_session(session), _encode(path))


@contextlib.contextmanager
def trace(session: Session, path: Path) -> Iterator[None]:
    """Records the nodes that run within the block, and writes a timeline for Perfetto."""
    handle, name = _of_session(session), _encode(path)
    _core.start_trace(handle)
    try:
        yield
    finally:
        _core.stop_trace(handle, name)
