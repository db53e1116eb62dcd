"""A graph gives the same results on a cluster as in one process."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opforge
import pytest
from opforge import errors, ops

PS, FIRST, SECOND = TASKS = ["/job:ps", "/job:worker/task:0", "/job:worker/task:1"]


def on(device, op, *inputs, **attrs):
    with opforge.device(device):
        return op(*inputs, **attrs)


def through_all_tasks(dtype):
    with opforge.Graph() as graph:
        x = y = opforge.placeholder(dtype)
        for task in TASKS:
            y = on(task, ops.identity, y)
    return graph, x, y


def random_graph(seed, devices):
    """Its tensors, and the initialisers of its variables. Each change of one is ordered."""
    rng = random.Random(seed)
    tensors = [opforge.placeholder(np.float32, [3, 3], name="x")]
    initialisers = []
    for i in range(40):
        a, b = rng.choices(tensors, k=2)
        after = rng.choices(tensors, k=rng.choice([0, 0, 2]))
        kind, device, other = rng.randrange(7), *(devices[rng.randrange(4)] for _ in "12")
        if kind == 0:
            variable = on(device, ops.variable_v2, shape=[3, 3], dtype=np.float32, name=f"v{i}")
            initialisers.append(ops.assign(variable, np.full((3, 3), i / 40, np.float32)))
            before = on(other, ops.identity, variable)
            with opforge.control_dependencies([before]):
                change = ops.assign_add(variable, ops.tanh(a))
            with opforge.control_dependencies([change]):
                tensors += [before, on(other, ops.identity, variable)]
            continue
        with opforge.device(device), opforge.control_dependencies(after):
            if kind == 1:
                tensors.append(opforge.constant(np.full((3, 3), rng.random(), np.float32)))
            elif kind == 2:
                rows = ops.unpack(a, num=3)
                tensors.append(on(other, ops.pack, [rows[2], rows[0], rows[0]]))
            else:
                tensors.append(ops.tanh([ops.add, ops.sub, ops.mul, ops.mat_mul][kind - 3](a, b)))
    return tensors, initialisers


def random_runs(seed, devices, **options):
    rng, values = random.Random(seed), np.random.default_rng(seed)
    with opforge.Graph() as graph:
        tensors, initialisers = random_graph(seed, devices)
    results = []
    with opforge.Session(graph, **options) as session:
        session.run(initialisers)
        for _ in range(4):
            fed = [tensors[0], *rng.sample(tensors[1:], 2)]
            fetches = [*rng.choices(tensors, k=5), tensors[-1], rng.choice(tensors).op]
            for _ in range(2):
                feeds = {tensor: values.random((3, 3), np.float32) for tensor in fed}
                results.append(session.run(fetches, feeds))
    return results


@pytest.mark.parametrize("seed", range(24))
def test_a_random_graph_placed_at_random_equals_the_local_run(cluster, seed):
    target = cluster.target(list(cluster.addresses)[seed % 3])
    options = {"executor": ["parallel", "inline"][seed % 2], "num_threads": seed // 2 % 2}
    actual = random_runs(seed, [*TASKS, None], target=target, **options)
    np.testing.assert_equal(actual, random_runs(seed, [None] * 4))


@pytest.mark.parametrize(
    "value",
    [
        np.float32(1.5),
        np.zeros((0, 3), np.int64),
        np.arange(512, dtype=np.float16).reshape([2] * 9),
        np.array([1 + 2j], np.complex128),
        np.arange(300_001) % 3 == 0,
        np.arange(2**20, dtype=np.int32),  # Exactly one chunk.
        np.arange(1_300_001, dtype=np.float64),
        np.array([[b"", b"a\0b"], [b"\xff", b"text"]], object),
        np.array([b"long" * 1_000_000, b"", b"short"], object),
    ],
    ids=lambda value: f"{value.dtype}{list(value.shape)}",
)
def test_a_tensor_of_any_kind_comes_through_every_task_unchanged(cluster, value):
    graph, x, y = through_all_tasks(value.dtype)
    with opforge.Session(graph, cluster.target()) as session:
        for result in session.run([y, x], {x: value}):
            np.testing.assert_array_equal(result, value, strict=True)


@pytest.mark.slow
def test_a_tensor_of_over_2_gib_goes_from_worker_to_worker_and_on_to_the_client(start):
    count = 2**29 + 5
    with opforge.Graph() as graph:
        y = on(SECOND, ops.identity, on(FIRST, ops.range, 0, count, 1))
    result = opforge.Session(graph, start().target("worker1")).run(y)
    assert result.nbytes > 2**31
    np.testing.assert_array_equal(result[::-4099], np.arange(count - 1, -1, -4099))


def test_many_threads_share_a_session_and_each_gets_its_own_results(cluster):
    graph, x, y = through_all_tasks(np.int32)
    with opforge.Session(graph, cluster.target()) as session, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda i: session.run(y, {x: i}), range(400))) == list(range(400))


def test_a_node_has_one_kernel_for_all_runs_though_the_graph_grows(cluster):
    def draws(target, device):
        with opforge.Graph() as graph, opforge.device(device):
            noise = ops.random_uniform([2], dtype=np.float32, seed=1, seed2=2)
            session = opforge.Session(graph, target)
            return [session.run(noise), session.run(-noise), session.run(noise)]

    np.testing.assert_array_equal(draws(cluster.target(), FIRST), draws("", None))


def test_the_placement_says_which_task_runs_each_node_and_why(cluster):
    with opforge.Graph() as graph:
        a = on(SECOND, opforge.constant, 2.0)
        b = ops.square(a, name="b")
        missing = on("/job:worker/task:7", ops.neg, b, name="missing")
    with opforge.Session(graph, cluster.target()) as session:
        assert session.run(b) == 4
        assert session.placement()["b"] == (f"{SECOND}/device:CPU:0", "it reads 'Const'")
        with pytest.raises(errors.InvalidArgumentError, match=f"task:7.*devices are.*{SECOND}"):
            session.run(missing)
    assert opforge.Session(graph, cluster.target(), soft_placement=True).run(missing) == -4


def test_a_wrong_or_missing_feed_is_named_and_the_session_goes_on(cluster):
    with opforge.Graph() as graph:
        x = on(FIRST, opforge.placeholder, np.float32, [2], name="x")
        y = on(SECOND, ops.neg, x)
    with opforge.Session(graph, cluster.target()) as session:
        with pytest.raises(errors.InvalidArgumentError, match=r"fed to 'x:0'.*shape \[2\]"):
            session.run(y, {x: [1, 2, 3]})
        with pytest.raises(errors.InvalidArgumentError, match=f"{FIRST}.*placeholder 'x'"):
            session.run(y)
        assert list(session.run(y, {x: [1, 2]})) == [-1, -2]


def test_a_worker_runs_its_piece_on_its_own_accelerator(start, simulator):
    cluster = start("--plugin", simulator)
    with opforge.Graph() as graph:
        x = opforge.placeholder(np.float32)
        with opforge.device(SECOND), opforge.device("GPU:1"):
            y = ops.identity(x, name="y")
        z = on(FIRST, ops.neg, y)
    with opforge.Session(graph, cluster.target()) as session:
        assert session.run(z, {x: 3}) == -3
        assert session.placement()["y"].device == f"{SECOND}/device:GPU:1"


@pytest.mark.parametrize(
    ("outer", "inner", "merged"),
    [
        ("/job:worker/task:1", "GPU:0", "/job:worker/task:1/device:GPU:0"),
        ("/job:worker/task:1/device:GPU:1", "/task:0", "/job:worker/task:0/device:GPU:1"),
        ("/job:worker/task:1", "/job:ps", "/job:ps"),
        ("/task:1", "/job:ps", "/job:ps/task:1"),
        ("/job:worker", None, ""),
    ],
)
def test_nested_device_blocks_merge_their_parts(outer, inner, merged):
    with opforge.Graph(), opforge.device(outer), opforge.device(inner):
        assert opforge.constant(1).op.device == merged
