"""Each row of the table of faults in docs/cluster.md, while large tensors pass over UCX."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opforge
import pytest
from opforge import errors, ops

FIRST, SECOND = "/job:worker/task:0", "/job:worker/task:1"
NAMES = {"worker0": FIRST, "worker1": SECOND, "ps0": "the master"}
COUNT = 2**23  # So many floats fill two of the transport's blocks.


@pytest.fixture
def own(start, options, probe):
    return start(*options, "--plugin", probe)


class Relay:
    """A session in which a large tensor that is filled with `x` passes through the tasks.

    `early`, `soon` and `y` give `x` back from the first task, the second and the last.
    """

    def __init__(self, target, probe, log, *tasks):
        self.log = log
        with opforge.Graph() as graph:
            self.x = opforge.placeholder(np.float32, [])
            with opforge.device(tasks[0]):
                self.early = probe.cluster_probe(self.x, log=log.path)
                large = ops.fill([COUNT], self.early)
            with opforge.device(tasks[1]):
                self.soon = ops.max(large, [0])
                self.failing = probe.cluster_probe(-self.soon, seconds=0.1, name="picky")
            for task in tasks[1:]:
                with opforge.device(task):
                    large = ops.identity(large)
            with opforge.device(tasks[-1]):
                self.y = ops.max(large, [0])
        self.session = opforge.Session(graph, target)

    def run(self, x=1, fetches=None):
        return self.session.run(self.y if fetches is None else fetches, {self.x: x})

    def run_for_ever(self):
        while True:
            assert self.run() == 1


@pytest.fixture
def relay(own, probe, events):
    """relay(*tasks, query="") -> a Relay whose master is the parameter server."""
    return lambda *tasks, query="": Relay(own.target() + query, probe, events("first"), *tasks)


def in_background(call):
    pool = ThreadPoolExecutor(1)
    running = pool.submit(call)
    pool.shutdown(wait=False)  # A run that hangs ends with its cluster, after the test has failed.
    return running


def assert_lost(running, cluster, name):
    error = running.exception(timeout=120)
    assert isinstance(error, errors.UnavailableError)
    assert f"lost {NAMES[name]} at {cluster.addresses[name]}" in str(error)


def assert_the_others_let_go(cluster, harmed):
    """A server exits only once all its transfers and kernels have ended."""
    others = [process for name, process in cluster.processes.items() if name != harmed]
    for process in others:
        process.terminate()
    assert [process.wait(60) for process in others] == [0, 0]


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("worker0", signal.SIGKILL),
        ("worker1", signal.SIGKILL),
        ("worker1", signal.SIGSTOP),
        pytest.param("worker0", signal.SIGSTOP, marks=pytest.mark.slow),
        ("worker0", signal.SIGTERM),
        ("worker1", signal.SIGTERM),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_sender_or_receiver_that_is_lost_amid_transfers_fails_the_step(own, relay, name, harm):
    step = relay(FIRST, SECOND)
    running = in_background(step.run_for_ever)
    step.log.wait_for("ran", 3)
    own.processes[name].send_signal(harm)
    assert_lost(running, own, name)
    if name == "worker1":
        assert step.run(3, step.early) == 3, "the other tasks go on"
    if harm == signal.SIGTERM:
        assert own.processes[name].wait(60) == 0
    assert_the_others_let_go(own, name)


@pytest.mark.parametrize("name", ["worker0", "worker1"])
@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_task_that_dies_with_a_block_on_offer_fails_the_step(own, relay, name, steps_before):
    """The receiver is held still, so the sender is sure to be within its transfer."""
    step = relay(FIRST, SECOND)
    with pytest.raises(errors.OutOfRangeError):
        step.run(-1)  # This prepares the run, and sends nothing large.
    for _ in range(steps_before):
        assert step.run() == 1
    own.processes["worker1"].send_signal(signal.SIGSTOP)
    running = in_background(step.run)
    step.log.wait_for("ran", 2 + steps_before)
    time.sleep(0.2)
    own.kill(name)
    own.processes["worker1"].send_signal(signal.SIGCONT)
    assert_lost(running, own, name)
    assert_the_others_let_go(own, name)


@pytest.mark.parametrize(
    "harm",
    [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)],
    ids=lambda harm: harm.name,
)
def test_a_master_that_is_lost_amid_transfers_fails_the_step_and_the_workers_let_go(
    own, relay, harm
):
    step = relay(*[FIRST, "/job:ps"] * 10)
    running = in_background(step.run_for_ever)
    step.log.wait_for("ran", 2)
    own.processes["ps0"].send_signal(harm)
    assert_lost(running, own, "ps0")
    step.log.wait_for("freed")
    assert_the_others_let_go(own, "ps0")


def test_a_kernels_failure_amid_transfers_names_its_task_and_the_session_goes_on(relay):
    step = relay(*[FIRST, SECOND] * 100)
    with pytest.raises(errors.OutOfRangeError, match=f'^{SECOND}: .*"picky".*x is negative'):
        step.run(1, [step.y, step.failing])
    assert step.run(2, step.soon) == 2


def test_a_deadline_amid_transfers_ends_the_step_and_the_session_goes_on(relay):
    step = relay(*[FIRST, SECOND] * 4000, query="?timeout=4")
    with pytest.raises(errors.DeadlineExceededError, match="timeout of 4 s"):
        step.run()
    assert step.run(2, step.soon) == 2


def test_ctrl_c_amid_transfers_ends_the_step_and_the_session_goes_on(relay):
    step = relay(*[FIRST, SECOND] * 1000)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    in_background(lambda: (step.log.wait_for("ran"), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        step.run()
    signal.signal(signal.SIGINT, before)
    assert step.run(2, step.soon) == 2


def test_a_restarted_task_stays_lost_to_its_sessions_and_serves_new_ones(
    own, relay, options, probe
):
    step = relay(FIRST, SECOND, FIRST)
    assert step.run() == 1
    own.kill("worker1")
    own.start("worker1", *options, "--plugin", probe)
    with pytest.raises(errors.UnavailableError, match=f"lost {SECOND}.*Make a new session"):
        step.run()
    assert relay(FIRST, SECOND, FIRST).run(5) == 5


@pytest.mark.slow
def test_a_task_that_is_not_up_fails_only_the_runs_that_need_it(own, relay):
    own.kill("worker1")
    step = relay(FIRST, "/job:ps", SECOND)
    with pytest.raises(errors.UnavailableError, match=f"cannot open a session on {SECOND}"):
        step.run()
    assert step.run(2, step.soon) == 2


CLIENT = """
import sys, opforge
plugin, target, log = sys.argv[1:]
probe = opforge.load_op_library(plugin)
with opforge.Graph():
    with opforge.device("/job:worker/task:0"):
        y = opforge.ops.fill([2**23], probe.cluster_probe(1.0, log=log))
    for hop in range(1, 1000):
        with opforge.device(f"/job:worker/task:{hop % 2}"):
            y = opforge.ops.identity(y)
    session = opforge.Session(target=target)
    while True:
        session.run(y.op)
"""


def test_a_client_that_dies_amid_transfers_has_its_session_freed(own, probe, events, dist):
    log = events("nodes")
    command = [sys.executable, "-c", CLIENT, probe, own.target(), log.path]
    with subprocess.Popen(command, env={"PYTHONPATH": dist.parent / "python"}) as client:
        try:
            log.wait_for("ran")
            time.sleep(0.1)
        finally:
            client.kill()
    log.wait_for("freed")
    assert_the_others_let_go(own, "ps0")
