"""Steps that fail, are stopped, or lose a process."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import opforge
import pytest
from opforge import errors, ops

PS, FIRST, SECOND = "/job:ps", "/job:worker/task:0", "/job:worker/task:1"


@pytest.fixture
def own(start, probe):
    """A cluster that the test may harm."""
    return start("--plugin", probe)


@pytest.fixture
def relay(probe, events):
    """relay(seconds, length) goes from the first worker, by slow nodes in the second, and back."""

    def build(seconds, length=1):
        logs = {name: events(name) for name in ("before", "slow", "after")}
        with opforge.Graph() as graph:
            x = opforge.placeholder(np.float32, [])
            with opforge.device(FIRST):
                y = early = probe.cluster_probe(x, log=logs["before"].path)
            with opforge.device(SECOND):
                for _ in range(length):
                    y = probe.cluster_probe(y, log=logs["slow"].path, seconds=seconds)
            with opforge.device(FIRST):
                y = probe.cluster_probe(y, log=logs["after"].path)
        return SimpleNamespace(graph=graph, x=x, y=y, early=early, **logs)

    return build


def failure_of(run, meanwhile=lambda: None):
    pool = ThreadPoolExecutor(1)
    running = pool.submit(run)
    pool.shutdown(wait=False)  # A run that hangs ends with its cluster, after the test has failed.
    meanwhile()
    return running.exception(timeout=120)


def failure_after(harm, run, began):
    """Harms a run once it has begun, and gives its error."""
    return failure_of(run, lambda: (began(), harm()))


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP], ids=lambda harm: harm.name)
def test_a_worker_that_dies_or_freezes_fails_the_step_by_name(own, relay, harm):
    step = relay(seconds=600)
    session = opforge.Session(step.graph, own.target())
    error = failure_after(
        lambda: own.processes["worker1"].send_signal(harm),
        lambda: session.run(step.y, {step.x: 1}),
        lambda: step.slow.wait_for("ran"),
    )
    assert isinstance(error, errors.UnavailableError)
    assert f"lost {SECOND} at {own.addresses['worker1']}" in str(error)

    assert session.run(step.early, {step.x: 3}) == 3, "the other tasks go on"
    session.close()
    step.after.wait_for("freed")  # Which it would not be while its Recv waited.
    assert step.after.count("ran") == 0


@pytest.mark.parametrize("source", ["client", "worker"])
def test_a_worker_that_freezes_as_a_large_tensor_is_sent_leaves_no_sender_stuck(
    own, probe, events, source
):
    sender = events("sender")
    with opforge.Graph() as graph:
        with opforge.device(FIRST):
            large = ops.fill([2**25], probe.cluster_probe(1.0, log=sender.path))
        with opforge.device(SECOND):
            y = ops.size(large)
    feeds = {large: np.ones(2**25, np.float32)} if source == "client" else {}
    session = opforge.Session(graph, own.target())
    assert session.run(y, feeds) == 2**25
    own.processes["worker1"].send_signal(signal.SIGSTOP)
    error = failure_of(lambda: session.run(y, feeds))
    assert isinstance(error, errors.UnavailableError)
    assert f"lost {SECOND}" in str(error)
    session.close()
    sender.wait_for("freed", sender.count("made"))


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP], ids=lambda harm: harm.name)
def test_a_master_that_dies_or_freezes_fails_the_step_and_the_workers_let_go(own, relay, harm):
    step = relay(seconds=0.05, length=400)
    session = opforge.Session(step.graph, own.target())
    error = failure_after(
        lambda: own.processes["ps0"].send_signal(harm),
        lambda: session.run(step.y, {step.x: 1}),
        lambda: step.slow.wait_for("ran"),
    )
    assert isinstance(error, errors.UnavailableError)
    assert f"lost the master at {own.addresses['ps0']}" in str(error)
    step.slow.wait_for("freed", 400)
    step.after.wait_for("freed")
    assert step.slow.count("ran") < 400


def test_a_kernels_failure_ends_the_pieces_that_wait_for_it_and_names_its_task(cluster, probe):
    with opforge.Graph() as graph:
        x = opforge.placeholder(np.float32, [])
        with opforge.device(FIRST):
            there = probe.cluster_probe(x, seconds=0.05, name="picky")
        with opforge.device(SECOND):
            back = ops.neg(there)
        with opforge.device(FIRST):
            y = back + ops.square(x)
    with opforge.Session(graph, cluster.target()) as session:
        with pytest.raises(errors.OutOfRangeError, match=f'^{FIRST}: .*"picky".*x is negative'):
            session.run(y, {x: -1})
        assert session.run(y, {x: 3}) == 6


def assert_stopped_everywhere(step, length):
    """The session is still open, so only the cancellation can have stopped the slow nodes."""
    ran = -1
    while ran != (ran := step.slow.count("ran")):
        time.sleep(0.5)
    assert ran < length
    assert step.after.count("ran") == 0


def test_a_deadline_stops_the_step_in_every_task(cluster, relay):
    step = relay(seconds=0.05, length=400)
    with opforge.Session(step.graph, cluster.target() + "?timeout=4") as session:
        with pytest.raises(errors.DeadlineExceededError, match="timeout of 4 s"):
            session.run(step.y, {step.x: 1})
        assert_stopped_everywhere(step, 400)
        assert session.run(step.early, {step.x: 2}) == 2


def test_ctrl_c_cancels_the_step_in_every_task(cluster, relay):
    step = relay(seconds=0.05, length=200)
    interrupt = threading.Thread(
        target=lambda: (step.slow.wait_for("ran"), signal.raise_signal(signal.SIGINT))
    )
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with opforge.Session(step.graph, cluster.target()) as session:
        interrupt.start()
        with pytest.raises(KeyboardInterrupt):
            session.run(step.y, {step.x: 1})
        signal.signal(signal.SIGINT, before)
        assert_stopped_everywhere(step, 200)
        assert session.run(step.early, {step.x: 2}) == 2


def test_a_restarted_worker_is_noticed_and_its_step_is_not_run_again(own, relay, probe):
    step = relay(seconds=600)
    session = opforge.Session(step.graph, own.target())
    error = failure_after(
        lambda: (own.kill("worker1"), own.start("worker1", "--plugin", probe)),
        lambda: session.run(step.y, {step.x: 1}),
        lambda: step.slow.wait_for("ran"),
    )
    assert "may have run in part" in str(error)
    with pytest.raises(errors.UnavailableError, match=f"lost {SECOND}.*Make a new session"):
        session.run(step.y, {step.x: 1})
    assert (step.before.count("ran"), step.slow.count("ran")) == (1, 1)

    again = relay(seconds=0)
    assert opforge.Session(again.graph, own.target()).run(again.y, {again.x: 5}) == 5


def test_a_parameter_server_that_restarts_between_steps_never_answers_from_stale_state(own):
    with opforge.Graph() as graph, opforge.device(PS):
        variable = ops.variable_v2(shape=[], dtype=np.int32, name="v")
        assign = ops.assign(variable, 7)
    session = opforge.Session(graph, own.target("worker0"))
    assert [session.run(assign), session.run(variable)] == [7, 7]
    own.kill("ps0")
    own.start("ps0")
    with pytest.raises(errors.UnavailableError, match=f"lost {PS}/task:0"):
        session.run(variable)
    with pytest.raises(errors.FailedPreconditionError, match="'v' is not initialised"):
        opforge.Session(graph, own.target("worker0")).run(variable)


def test_a_task_that_was_never_started_fails_only_the_runs_that_need_it(start, relay, probe):
    cluster = start("--plugin", probe, started=["ps0", "worker0"])
    step = relay(seconds=0)
    session = opforge.Session(step.graph, cluster.target())
    with pytest.raises(errors.UnavailableError, match=f"cannot open a session on {SECOND}"):
        session.run(step.y, {step.x: 1})
    assert session.run(step.early, {step.x: 1}) == 1


CLIENT = """
import sys, numpy, opforge
plugin, target, log = sys.argv[1:]
probe = opforge.load_op_library(plugin)
with opforge.Graph(), opforge.device("/job:worker/task:0"):
    y = 1.0
    for _ in range(1000):
        y = probe.cluster_probe(y, log=log, seconds=0.05)
    opforge.Session(target=target).run(y)
"""


@pytest.mark.parametrize(
    "harm",
    [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)],
    ids=lambda harm: harm.name,
)
def test_a_client_that_vanishes_mid_step_has_its_session_freed(cluster, probe, events, harm, dist):
    log = events("nodes")
    command = [sys.executable, "-c", CLIENT, probe, cluster.target(), log.path]
    with subprocess.Popen(command, env={"PYTHONPATH": dist.parent / "python"}) as client:
        try:
            log.wait_for("ran")
            client.send_signal(harm)
            log.wait_for("freed", 1000)
        finally:
            client.kill()
    assert log.count("ran") < 1000


def test_sigterm_mid_step_fails_the_step_frees_the_kernels_and_exits_with_0(own, relay):
    step = relay(seconds=0.05, length=400)
    session = opforge.Session(step.graph, own.target())
    error = failure_after(
        own.processes["worker1"].terminate,
        lambda: session.run(step.y, {step.x: 1}),
        lambda: step.slow.wait_for("ran"),
    )
    assert f"lost {SECOND}" in str(error)
    assert own.processes["worker1"].wait(30) == 0
    assert step.slow.count("freed") == 400
