"""Large tensors take UCX between tasks, and arrive unchanged."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import opforge
import pytest
from opforge import errors, ops

PS, FIRST, SECOND = "/job:ps", "/job:worker/task:0", "/job:worker/task:1"
MIB = 2**20


def through(dtype, *tasks):
    with opforge.Graph() as graph:
        x = y = opforge.placeholder(dtype)
        for task in tasks:
            with opforge.device(task):
                y = ops.identity(y)
    return graph, x, y


def noise(size, seed=0):
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8)


def bytes_over_tcp(run, cluster):
    """Returns what the open connections have carried: those of gRPC, and all others."""
    ends = run("ss", "--tcp", "--info", "--numeric", "--oneline").stdout.splitlines()
    totals = {True: 0, False: 0}
    for end in ends:
        is_grpc = any(f":{each.split(':')[1]} " in end for each in cluster.addresses.values())
        totals[is_grpc] += sum(map(int, re.findall(r"bytes_received:(\d+)", end)))
    return totals[True], totals[False]


def test_a_large_tensor_passes_beside_grpc(start, options, transport, run):
    cluster = start(*options)
    count = 16 * MIB
    with opforge.Graph() as graph:
        with opforge.device(FIRST):
            limit = opforge.placeholder(np.int32, [])
            large = ops.range(0, limit, 1)
        with opforge.device(SECOND):
            last = ops.slice(large, [count - 1], [1])
    with opforge.Session(graph, cluster.target()) as session:
        assert list(session.run(last, {limit: count})) == [count - 1]
        grpc, others = bytes_over_tcp(run, cluster)
    assert 0 < grpc < MIB
    assert others // MIB == {"memory": 0, "tcp": 64}[transport]
    assert [cluster.log(name).count("\n") for name in cluster.addresses] == [1] * 3


def test_feeds_and_fetches_take_grpc_only_between_the_client_and_its_master(start, options, run):
    cluster = start(*options)
    graph, x, y = through(np.uint8, FIRST)
    with opforge.Session(graph, cluster.target()) as session:
        np.testing.assert_array_equal(session.run(y, {x: noise(8 * MIB)}), noise(8 * MIB))
        assert bytes_over_tcp(run, cluster)[0] // MIB == 16


def test_tensors_of_any_size_and_kind_come_through_every_task_unchanged(start, options):
    # The sizes lie around the least that takes UCX, and around a whole block.
    sizes = [0, MIB // 2 - 1, MIB // 2, 16 * MIB, 16 * MIB + 1, 40 * MIB + 3, 7]
    values = [
        *(noise(size, seed=size) for size in sizes),
        np.arange(MIB + 1) % 3 == 0,
        np.arange(300_000, dtype=np.complex128).reshape(3, -1),
        np.array([b"long" * MIB, b"", b"short"], object),
    ]
    target = start(*options).target()
    for value in values:
        graph, x, y = through(value.dtype, FIRST, SECOND, PS, SECOND)
        with opforge.Session(graph, target) as session:
            np.testing.assert_array_equal(session.run(y, {x: value}), value, strict=True)


def test_large_and_small_tensors_of_one_message_keep_their_order(start, options):
    values = [noise(size, seed) for seed, size in enumerate([MIB, 5, MIB // 4, MIB, 2 * MIB])]
    with opforge.Graph() as graph, opforge.device(FIRST):
        xs = [opforge.placeholder(np.uint8) for _ in values]
        ys = [ops.identity(x) for x in xs]
    with opforge.Session(graph, start(*options).target()) as session:
        np.testing.assert_equal(session.run(ys, dict(zip(xs, values, strict=True))), values)


def test_many_threads_and_sessions_each_get_their_own_tensors(start, options):
    graph, x, y = through(np.int32, FIRST, SECOND, FIRST)
    target = start(*options).target()
    sessions = [opforge.Session(graph, target) for _ in range(3)]

    def values(i):
        return np.unique(sessions[i % 3].run(y, {x: np.full(MIB // 4, i, np.int32)})).tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(values, range(60))) == [[i] for i in range(60)]


def test_a_tensor_over_the_limit_fails_only_its_step(start, options):
    cluster = start(*options, started=["ps0", "worker0"])
    cluster.start("worker1", *options, "--max-message-bytes", str(MIB))
    graph, x, y = through(np.uint8, FIRST, SECOND)
    with opforge.Session(graph, cluster.target()) as session:
        with pytest.raises(errors.ResourceExhaustedError, match=f"^{SECOND}.*--max-message-bytes"):
            session.run(y, {x: noise(20 * MIB)})
        np.testing.assert_array_equal(session.run(y, {x: noise(MIB)}), noise(MIB))


def test_closed_sessions_leave_no_descriptor_and_no_shared_memory(start, options, wait_until):
    cluster = start(*options)
    graph, x, y = through(np.uint8, FIRST, SECOND)

    def held():
        folders = [Path(f"/proc/{process.pid}") for process in cluster.processes.values()]
        descriptors = sum(len(os.listdir(folder / "fd")) for folder in folders)
        return descriptors + sum(
            (folder / "maps").read_text().count("ucx_shm") for folder in folders
        )

    before, sessions = held(), 20
    for _ in range(sessions):
        with opforge.Session(graph, cluster.target()) as session:
            session.run(y, {x: noise(MIB)})
            assert held() >= before + sessions
    # gRPC keeps a few descriptors for itself, but fewer than one for each session.
    wait_until(lambda: held() < before + sessions)


IN_ONE_PROCESS = """
    import json, sys, numpy, opforge
    cluster = json.load(open(sys.argv[1]))
    options = {"transport": "ucx", "insecure": "--insecure" in sys.argv}
    servers = [opforge.Server(cluster, job, **options) for job in cluster]
    with opforge.Graph(), opforge.device("/job:worker"):
        x = opforge.placeholder(numpy.int32)
        y, session = opforge.ops.neg(x), opforge.Session(target=servers[0].target)
    print(session.run(y, {x: numpy.ones(10**6, numpy.int32)}).sum())
"""


def test_python_serves_two_tasks_in_one_process_and_exits_with_them_open(start, options, python):
    done = python(IN_ONE_PROCESS, start(names=["ps0", "worker0"], started=[]).file, *options)
    assert (done.stdout, done.stderr) == ("-1000000\n", "")


def test_a_program_keeps_its_signal_handlers(python):
    script = """
        import signal, opforge
        numbers = [signal.SIGHUP, signal.SIGILL, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV]
        for number in numbers:
            signal.signal(number, lambda number, _: print(signal.Signals(number).name))
        with opforge.Server({"ps": ["127.0.0.1:2222"]}, "ps", transport="ucx"):
            for number in numbers:
                signal.raise_signal(number)"""
    assert python(script).stdout.split() == ["SIGHUP", "SIGILL", "SIGBUS", "SIGFPE", "SIGSEGV"]


@pytest.mark.slow
def test_a_tensor_of_over_2_gib_goes_from_worker_to_worker(start, options):
    count = 2**29 + 5
    with opforge.Graph() as graph:
        with opforge.device(FIRST):
            large = ops.range(0, count, 1)
        with opforge.device(SECOND):
            y = ops.identity(large)
    result = opforge.Session(graph, start(*options).target("worker1")).run(y)
    np.testing.assert_array_equal(result[::-4099], np.arange(count - 1, -1, -4099))
