"""Clusters of real `opforge serve` processes on loopback."""

import contextlib
import json
import socket
import subprocess
import time
from pathlib import Path

import opforge
import pytest

NAMES = ["ps0", "worker0", "worker1"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def free_addresses(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [f"127.0.0.1:{taken.getsockname()[1]}" for taken in sockets]


class Cluster:
    """Its tasks are named as in "worker1"."""

    def __init__(self, command, folder, names):
        self.command, self.folder, self.processes = command, folder, {}
        self.addresses = dict(zip(names, free_addresses(len(names)), strict=True))
        jobs = {}
        for name, address in self.addresses.items():
            jobs.setdefault(name[:-1], []).append(address)
        self.file = folder / "cluster.json"
        self.file.write_text(json.dumps(jobs))

    def start(self, name, *options):
        task = ["--cluster", self.file, "--job", name[:-1], "--task", name[-1]]
        with (self.folder / name).open("w") as log:
            process = subprocess.Popen([self.command, "serve", *task, *options], stderr=log)
        self.processes[name] = process
        wait_until(lambda: " is at grpc://" in self.log(name) or process.poll() is not None)
        assert process.poll() is None, self.log(name)

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def log(self, name):
        return (self.folder / name).read_text()

    def target(self, name="ps0"):
        return f"grpc://{self.addresses[name]}"


class Events:
    """What one ClusterProbe node has logged: "made", "ran" and "freed"."""

    def __init__(self, path):
        self.path = str(path)
        path.touch()

    def count(self, event):
        return Path(self.path).read_text().split().count(event)

    def wait_for(self, event, count=1):
        wait_until(lambda: self.count(event) >= count)


@contextlib.contextmanager
def running(dist, folder, *options, names=NAMES, started=None):
    cluster = Cluster(dist / "bin/opforge", folder, names)
    try:
        for name in names if started is None else started:
            cluster.start(name, *options)
        yield cluster
    finally:
        for name in cluster.processes:
            cluster.kill(name)


@pytest.fixture(name="wait_until")
def wait_until_fixture():
    return wait_until


@pytest.fixture(scope="session")
def probe_versions(build_plugin):
    source = Path(__file__).with_name("probe_op.cc")
    return {n: build_plugin(source, f"-DVERSION={n}", "-O0", name="probe") for n in (1, 2)}


@pytest.fixture(scope="module")
def probe(probe_versions):
    library = opforge.load_op_library(probe_versions[1])
    yield library
    library.unload()


@pytest.fixture
def events(tmp_path):
    """events(name) -> Events"""
    return lambda name: Events(tmp_path / f"{name}.log")


@pytest.fixture
def start(dist, tmp_path_factory):
    """start(*options of `opforge serve`, names=..., started=...) -> a Cluster for this test."""
    with contextlib.ExitStack() as stack:
        yield lambda *options, **tasks: stack.enter_context(
            running(dist, tmp_path_factory.mktemp("cluster"), *options, **tasks)
        )


@pytest.fixture(scope="module")
def cluster(dist, tmp_path_factory, probe_versions):
    """One parameter server and two workers, for tests that do them no harm."""
    with running(dist, tmp_path_factory.mktemp("cluster"), "--plugin", probe_versions[1]) as made:
        yield made


@pytest.fixture
def serve(dist, run, tmp_path):
    """serve(cluster, *options, status=1) -> the complaint of a server that does not start."""

    def refused(cluster, *options, status=1):
        file = tmp_path / "given.json"
        file.write_text(cluster if isinstance(cluster, str) else json.dumps(cluster))
        command = [dist / "bin/opforge", "serve", "--cluster", file, "--job", "ps", *options]
        return run(*command, status=status, timeout=60).stderr

    return refused
