"""Starting each task of a cluster as a Ray actor."""

from __future__ import annotations

import os
import socket
import urllib.parse
from typing import Any

import ray
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from opforge import errors
from opforge._cluster import Plugins, Server, load_all
from opforge._library import Library
from opforge.ray._certificates import Authority, Files, folder_with

# Keeps open clusters alive. A caller may keep only the target, and Ray ends an actor once nothing
# refers to it.
_open: set[Cluster] = set()


class _Task:
    """An actor. Ray restarts it with the same arguments, and so at the same address.

    `stored` holds a reference to the pickled plugins, which include their code. Passed directly,
    large plugins would be freed after the first start, and a restart would fail.
    """

    def __init__(
        self, spec: dict[str, list[str]], job: str, task: int, stored: list[Any], tls: Files
    ) -> None:
        plugins: list[Library] = ray.get(stored[0])
        with folder_with(tls) as folder:
            self._server = Server(spec, job, task, plugins=plugins, tls=folder)

    def pid(self) -> int:
        return os.getpid()


def _free_address() -> tuple[str, int]:
    host = ray.util.get_node_ip_address()
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.bind((host, 0))
        return host, probe.getsockname()[1]


def _get(results: Any, timeout: float, failure: str) -> Any:
    try:
        return ray.get(results, timeout=timeout)
    except ray.exceptions.GetTimeoutError:
        raise errors.DeadlineExceededError(f"After {timeout:g} s, {failure}.") from None


class Cluster:
    """Servers on Ray, until `close` or the end of the program that made them. See `cluster`."""

    target: str
    """The target for a Session on this machine. It also names the client's certificate."""
    addresses: dict[str, list[str]]
    """Where each task of each job listens."""

    def __init__(self, tasks: list[tuple[str, int]], resources: dict[str, float]) -> None:
        self._tasks = tasks
        self._resources = resources
        self._actors: list[Any] = []
        self._group = ray.util.placement_group([resources] * len(tasks), strategy="SPREAD")
        self._tls: Any = None
        self._stored: list[Any] = []
        _open.add(self)

    def wait(self, timeout: float = 120) -> dict[str, list[int]]:
        """Waits until every task is serving, as after a restart. Returns process ids by job."""
        if not self._actors:
            raise errors.FailedPreconditionError("This cluster is closed.")
        asked = [actor.pid.remote() for actor in self._actors]
        return self._by_job(_get(asked, timeout, "not every task of the cluster is serving"))

    def close(self) -> None:
        """Ends the servers, whose variables are lost, and gives Ray their resources back."""
        _open.discard(self)
        group, self._group, self._actors = self._group, None, []
        self._stored = []
        if group is not None and ray.is_initialized():
            ray.util.remove_placement_group(group)
        if self._tls is not None:
            self._tls.cleanup()

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, plugins: list[Library], timeout: float) -> None:
        count = len(self._tasks)
        _get(
            self._group.ready(),
            timeout,
            f"Ray has no room for {count} tasks of {self._resources} each. It has "
            f"{ray.cluster_resources()} in all: add nodes, or lower `cpus_per_task`",
        )
        probes = [self._in_bundle(i, _free_address).remote() for i in range(count)]
        places = _get(probes, timeout, "Ray has not started a process for every task")
        addresses = [f"[{h}]:{port}" if ":" in h else f"{h}:{port}" for h, port in places]
        self.addresses = self._by_job(addresses)

        authority, self._stored = Authority(), [ray.put(plugins)]
        for i, (job, task) in enumerate(self._tasks):
            actor = self._in_bundle(i, _Task, max_restarts=-1, max_task_retries=-1)
            tls = authority.issue(f"{job} {task}", host=places[i][0])
            self._actors.append(actor.remote(self.addresses, job, task, self._stored, tls))
        self._tls = folder_with(authority.issue("client"))
        self.target = f"grpc://{addresses[0]}?tls={urllib.parse.quote(self._tls.name)}"
        self.wait(timeout)

    def _in_bundle(self, index: int, code: Any, **options: int) -> Any:
        return ray.remote(code).options(
            num_cpus=self._resources["CPU"],
            scheduling_strategy=PlacementGroupSchedulingStrategy(self._group, index),
            **options,
        )

    def _by_job(self, values: list[Any]) -> dict[str, list[Any]]:
        jobs: dict[str, list[Any]] = {}
        for (job, _), value in zip(self._tasks, values, strict=True):
            jobs.setdefault(job, []).append(value)
        return jobs


def cluster(
    ps: int = 1,
    workers: int = 2,
    plugins: Plugins = (),
    *,
    cpus_per_task: float = 1,
    timeout: float = 120,
) -> Cluster:
    """Starts the jobs "ps" and "worker" as Ray actors, and returns when all are serving.

    `plugins` are libraries or their paths, which Ray sends to every task. The tasks talk over TLS,
    with certificates that are made for this cluster. Ray restarts a task that dies, but its
    variables are lost; after `wait`, a new session can use the task.
    """
    errors._check_type("ps", ps, int)
    errors._check_type("workers", workers, int)
    if ps < 0 or workers < 1 or not cpus_per_task > 0:
        raise errors.InvalidArgumentError(
            "A cluster needs ps >= 0, workers >= 1 and cpus_per_task > 0, but got "
            f"{ps}, {workers} and {cpus_per_task}."
        )
    libraries = load_all(plugins)
    tasks = [("ps", i) for i in range(ps)] + [("worker", i) for i in range(workers)]
    made = Cluster(tasks, {"CPU": cpus_per_task})
    try:
        made._start(libraries, timeout)
    except BaseException:
        made.close()
        raise
    return made
