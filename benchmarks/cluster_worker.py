"""One framework's client with two of its servers, for suites/cluster.py. Needs a private loopback.

Both frameworks run the same graphs through `Session.run`, with the first worker as the master.
For suites/ucx.py, the arguments after "OpForge" are a transport, and perhaps "insecure".
"""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from turns import take_turn

CLUSTER = json.dumps({"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]})
TARGET = "grpc://127.0.0.1:2222"
FIRST, SECOND = "/job:worker/task:0", "/job:worker/task:1"
ELEMENTS = 2**24  # 64 MiB of floats.

SERVERS = {
    "OpForge": "import opforge; server = opforge.Server({}, 'worker', {}, **{})",
    "TensorFlow": "import tensorflow as tf; server = tf.distribute.Server({}, 'worker', {}, **{})",
}

Steps = tuple[Callable[[], Any], Callable[[], Any]]


def steps(api: Any, ops: Any, variable: Callable[[], tuple[Any, Any]], session: Any) -> Steps:
    """A small step through both workers, and one that takes a variable from one to the other."""
    x, index = api.placeholder(np.float32, [4]), api.placeholder(np.int32, [1])
    with api.device(FIRST):
        half_way = ops.square(x)
        large, initialise = variable()
    with api.device(SECOND):
        y = ops.square(half_way)
        element = ops.slice(large, index, [1])
    run = session().run
    run(initialise)
    feed, last = np.full(4, 2, np.float32), np.array([ELEMENTS - 1], np.int32)
    return functools.partial(run, y, {x: feed}), functools.partial(run, element, {index: last})


def with_opforge() -> Steps:
    import opforge
    from opforge import ops

    def variable() -> tuple[Any, Any]:
        made = ops.variable_v2(shape=[ELEMENTS], dtype=np.float32)
        return made, ops.assign(made, ops.fill([ELEMENTS], 7.0)).op

    with opforge.Graph():
        return steps(opforge, ops, variable, lambda: opforge.Session(target=TARGET))


def with_tensorflow() -> Steps:
    import tensorflow

    tf = tensorflow.compat.v1

    def variable() -> tuple[Any, Any]:
        made = tf.Variable(tf.fill([ELEMENTS], 7.0), use_resource=False)
        return made, made.initializer

    with tf.Graph().as_default():
        return steps(tf, tf, variable, lambda: tf.Session(TARGET))


@contextlib.contextmanager
def servers(framework: str, options: dict[str, object]) -> Iterator[list[int]]:
    """Each ends when its input does."""
    with contextlib.ExitStack() as stack:
        processes = []
        for task in 0, 1:
            script = SERVERS[framework].format(CLUSTER, task, options) + "; print(flush=True); "
            script += "import os, sys; sys.stdin.read(); os._exit(0)"
            pipe = subprocess.PIPE
            process = subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe)
            processes.append(stack.enter_context(process))
        for process in processes:
            assert process.stdout is not None
            assert process.stdout.readline()
        yield [process.pid for process in processes]


def growth(step: Callable[[], Any], pids: list[int]) -> float:
    """The most KiB that any of the processes gains over 10,000 steps."""

    def resident_after(count: int) -> Any:
        for _ in range(count):
            step()
        pages = [int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids]
        return np.array(pages) * os.sysconf("SC_PAGE_SIZE") / 1024

    before = resident_after(1000)
    return float(max(resident_after(10_000) - before))


def seconds_to_fail(step: Callable[[], Any], pid: int) -> float:
    """From freezing that process to the step's failure."""
    from opforge.errors import UnavailableError

    step()
    os.kill(pid, signal.SIGSTOP)
    start = time.perf_counter()
    try:
        while True:
            step()
    except UnavailableError:
        return time.perf_counter() - start
    finally:
        os.kill(pid, signal.SIGCONT)


def seconds_to_fail_in_transfer(transfer: Callable[[], Any], pid: int, harm: int) -> float:
    """From a signal to that process, sent half way through a transfer, to the step's failure."""
    from opforge.errors import UnavailableError

    harmed = []

    def do_harm() -> None:
        harmed.append(time.perf_counter())
        os.kill(pid, harm)

    threading.Timer(take_turn(transfer, repeats=1) / 2, do_harm).start()
    try:
        while True:
            transfer()
    except UnavailableError:
        return time.perf_counter() - harmed[0]
    finally:
        os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    framework, *words = sys.argv[1:]
    options = {"transport": words[0], "insecure": "insecure" in words} if words else {}
    with servers(framework, options) as pids:
        small, transfer = {"OpForge": with_opforge, "TensorFlow": with_tensorflow}[framework]()
        assert list(small()) == [16] * 4
        assert list(transfer()) == [7]
        requests: dict[str, Callable[[], float]] = {
            "small": lambda: take_turn(small, repeats=50),
            "transfer": lambda: take_turn(transfer, repeats=1),
            "memory": lambda: growth(small, [os.getpid(), *pids]),
            "frozen": lambda: seconds_to_fail(small, pids[1]),
        }
        for role, pid in zip(["sender", "receiver"], pids, strict=True):
            for name, harm in ("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP):
                measure = functools.partial(seconds_to_fail_in_transfer, transfer, pid, harm)
                requests[f"{role} {name}"] = measure
        for request in sys.stdin:
            print(requests[request.strip()](), flush=True)
    os._exit(0)  # TensorFlow would wait for ever to close its session on servers that have gone.
