"""Serving one task of a cluster, and spreading a graph over a cluster."""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from opforge import _core, errors
from opforge._graph import Graph
from opforge._library import Library, StrPath, load_op_library

Plugins = Iterable[Library | StrPath]

# Python runs signal handlers only when its main thread wakes. A signal may be delivered to another
# thread, so the main thread polls at this interval.
_SIGNAL_SECONDS = 0.2


def load_all(plugins: Plugins) -> list[Library]:
    if isinstance(plugins, str | os.PathLike):
        raise errors.ArgumentTypeError(f"`plugins` must be a list, but got {plugins!r}.")
    return [item if isinstance(item, Library) else load_op_library(item) for item in plugins]


def _as_json(cluster: Mapping[str, Sequence[str]] | StrPath) -> bytes | str:
    if isinstance(cluster, str | bytes | os.PathLike):
        try:
            return Path(os.fsdecode(cluster)).read_bytes()
        except FileNotFoundError:
            raise errors.MissingFileError(f"There is no cluster file {cluster!r}.") from None
    try:
        return json.dumps(dict(cluster))
    except (TypeError, ValueError):
        raise errors.ArgumentTypeError(
            f"`cluster` must be a path, or map jobs to lists of addresses, but got {cluster!r}."
        ) from None


class Server:
    """One task of a cluster, as `opforge serve` runs it. It serves from now until `stop`.

    `cluster` maps each job to its tasks' addresses, or is the path of a JSON file that does. Each
    session gets the plugins that this process has loaded when the session is made. To listen beyond
    loopback, or to serve other users of the machine, it needs `tls`, a folder with ca.pem, cert.pem
    and key.pem, or else `insecure`. Limits of 0 are the defaults: 64 sessions, and 16 GiB of
    tensors in one message. With `transport="ucx"` in every task, large tensors pass between tasks
    over UCX, which does not encrypt and so is refused with `tls`.
    """

    def __init__(
        self,
        cluster: Mapping[str, Sequence[str]] | StrPath,
        job: str,
        task: int = 0,
        *,
        plugins: Plugins = (),
        tls: StrPath | None = None,
        insecure: bool = False,
        max_sessions: int = 0,
        max_message_bytes: int = 0,
        transport: str = "grpc",
    ) -> None:
        errors._check_type("job", job, str)
        errors._check_int("task", task)
        errors._check_type("insecure", insecure, bool)
        errors._check_int("max_sessions", max_sessions)
        errors._check_int("max_message_bytes", max_message_bytes, bits=64)
        errors._check_type("transport", transport, str)
        self._plugins = load_all(plugins)
        self._events: queue.SimpleQueue[int] = queue.SimpleQueue()
        folder = os.fsencode(tls or "")
        self._handle = _core.Server(
            _as_json(cluster),
            job,
            task,
            folder,
            insecure,
            max_sessions,
            max_message_bytes,
            transport,
        )
        self.target: str = self._handle.target()

    def wait(self) -> None:
        """Blocks until SIGTERM, SIGINT or `stop`, and stops the server. Call it on the main thread.

        While it waits, SIGHUP reloads `plugins`. A plugin that fails to reload is reported, and its
        old version stays in use.
        """
        before = {
            number: signal.signal(number, lambda number, _: self._events.put(number))
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
        }
        try:
            while self._next_event() == signal.SIGHUP:
                self._reload()
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            self.stop()

    def stop(self) -> None:
        """Ends the server's sessions, waits for running kernels, and frees the variables."""
        self._handle.stop()
        self._events.put(signal.SIGTERM)

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _next_event(self) -> int:
        while True:
            try:
                return self._events.get(timeout=_SIGNAL_SECONDS)
            except queue.Empty:
                continue

    def _reload(self) -> None:
        for library in self._plugins:
            try:
                library.reload()
            except errors.Error as error:
                print(f"{error}\nThe version before stays in use.", file=sys.stderr)


def set_device_setter(
    graph: Graph, ps_tasks: int = 1, *, ps_job: str = "ps", worker_job: str = "worker"
) -> None:
    """Places new variables on the parameter servers in turn, and other new nodes on workers.

    A node that changes a variable is placed with the variable. Within
    `with opforge.device("/task:1")`, the other nodes go to that worker. A variable that asks for a
    task of `ps_job` stays on that task. `ps_tasks=0` turns this placement off.
    """
    errors._check_type("graph", graph, Graph)
    errors._check_int("ps_tasks", ps_tasks)
    _core.set_device_setter(graph._handle, ps_tasks, ps_job, worker_job)
