"""Building graphs and running them."""

import collections
import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opforge
import pytest
from opforge import ops, sysconfig


@pytest.fixture
def graph():
    with opforge.Graph() as graph:
        yield graph


def test_a_loaded_op_runs_in_a_graph(my_op):
    with opforge.Graph() as graph:
        msg, a = opforge.placeholder("string"), opforge.placeholder(np.int32, [None])
        b = my_op.my(msg, a)
    assert [msg.name, a.name] == ["Placeholder:0", "Placeholder_1:0"]
    assert (b.dtype, b.shape, msg.shape) == (np.int32, (None,), None)
    with opforge.Session(graph=graph, target="") as session:
        result = session.run(b, {msg: "my op!", "Placeholder_1:0": [3, 2]})
    assert repr(result) == "array([6, 4], dtype=int32)"


def test_a_call_adds_a_node_in_a_block_or_given_a_tensor_and_else_runs(probes):
    values = np.ones(2)
    with opforge.Graph() as graph:
        inside = probes.echo(values)
    assert (inside.graph, probes.echo(inside).graph) == (graph, graph)
    assert isinstance(probes.echo(values), np.ndarray)


def test_a_block_holds_for_its_own_thread_only(probes, graph):
    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(probes.echo, 1).result(), np.ndarray)


def test_name_scopes_nest_and_never_collide(graph):
    names = []
    for _ in range(2):
        with opforge.name_scope("outer"), opforge.name_scope("inner"):
            names += [opforge.constant(1, name="c").name for _ in range(2)]
    assert names[:3] == ["outer/inner/c:0", "outer/inner/c_1:0", "outer_1/inner/c:0"]
    assert opforge.constant(1).name == "Const:0"


def test_a_node_can_be_read_back(graph):
    x = opforge.placeholder("float", [2, 3], name="x")
    with opforge.control_dependencies([x]), opforge.device("/device:CPU:0"):
        node = ops.mat_mul(x, x, transpose_b=True, name="y").op
    assert (node.type, node.inputs, node.control_inputs) == ("MatMul", (x, x), (x.op,))
    assert (node.get_attr("transpose_b"), node.get_attr("T")) == (True, np.float32)
    assert node.device.endswith("CPU:0")
    assert graph.get_operations() == [x.op, node]
    assert graph.get_tensor_by_name("y:0") is node.outputs[0]


def test_operators_add_standard_ops(graph):
    def formula(x):
        return -(1 - x) * 2 / 4 + np.eye(2, dtype=np.float32) @ x

    x, value = opforge.placeholder(np.float32), np.float32([[1, 2], [3, 4]])
    assert opforge.Session().run(formula(x), {x: value}).tolist() == formula(value).tolist()
    with pytest.raises(TypeError, match=r"only in Session\.run"):
        bool(x > 0)


def test_dividing_integers_is_refused_and_not_rounded(graph):
    x = opforge.constant([1, -3])
    for divide in (lambda: x / 2), (lambda: 2 / x):
        with pytest.raises(TypeError, match="would drop the fraction"):
            divide()
    assert opforge.Session().run(ops.real_div(x, 2)).tolist() == [0, -1]


@pytest.mark.parametrize("size", [2, 10_000])
def test_a_constant_is_a_copy_that_no_result_can_change(graph, size):
    values = np.zeros(size)
    constant, session = opforge.constant(values), opforge.Session()
    values += 1
    session.run(constant)[:] = 2
    assert not session.run(constant).any()


def test_results_are_arranged_as_the_fetches_are(graph):
    pair = collections.namedtuple("Pair", "first second")
    one, two = opforge.constant(1, name="one"), opforge.constant(2)
    session = opforge.Session()
    for fetches, expected in 2 * [([one, two], [1, 2]), ([[one], two], [[1], 2]), (one.op, None)]:
        assert session.run(fetches) == expected
    result = session.run({"a": [one, "one:0", "one"], "b": pair(two.op, (two,))})
    assert result == {"a": [1, 1, None], "b": (None, (2,))}
    assert isinstance(result["b"], pair)


def test_feeds_may_come_in_any_order_and_the_graph_may_grow(graph):
    a, b, session = opforge.placeholder("int32"), opforge.placeholder("int32"), opforge.Session()
    difference = a - b
    assert session.run(difference, {a: 5, b: 1}) == 4
    assert session.run(difference, {b: 1, a: 7}) == 6
    assert session.run(fetches=-difference, feed_dict=collections.UserDict({difference: 9})) == -9


def test_each_session_has_its_own_variables(graph, features):
    cell = features.cell()
    start, bump = features.set_cell(cell, 10), features.bump_cell(cell)
    session = opforge.Session()
    session.run(start.op)
    assert [session.run(bump) for _ in range(2)] == [11, 12]
    with pytest.raises(opforge.errors.FailedPreconditionError, match="Cell"):
        opforge.Session().run(cell)


@pytest.mark.parametrize(
    ("fetch", "feeds", "error", "message"),
    [
        ("y:0", {}, ValueError, "x"),
        ("y:0", {"x:0": np.zeros(2)}, TypeError, "'x:0': expected float32, but got float64"),
        ("y:0", {"x:0": [1, 2, 3]}, ValueError, r"(?=.*\[2\])(?=.*\[3\])"),
        ("y:0", {"x:0": [1, 2], "x": [1, 2]}, ValueError, "x"),
        ("y:0", {1: 2}, TypeError, "key of feed_dict"),
        ("y:0", [1], TypeError, "feed_dict"),
        ("z:0", {}, LookupError, "z"),
        (None, {}, TypeError, "A fetch must be"),
    ],
)
def test_a_bad_run_is_explained_and_the_next_works(graph, fetch, feeds, error, message):
    ops.neg(opforge.placeholder(np.float32, [2], name="x"), name="y")
    session = opforge.Session()
    with pytest.raises(error, match=message) as raised:
        session.run(fetch, feeds)
    assert isinstance(raised.value, opforge.Error)
    assert session.run("y:0", {"x:0": [1, 2]}).tolist() == [-1, -2]


def test_shapes_are_checked_as_a_node_is_added(graph, nearest):
    points, queries = (opforge.placeholder("float", [size, 8, 3]) for size in (2, 4))
    with pytest.raises(ValueError, match="queries: dimension 0 is 4, but B is 2 from points"):
        nearest.nearest_k(points, queries, 1)
    assert nearest.nearest_k(points, points, 5).index.shape == (2, 8, 5)


def test_misuse_is_explained():
    with pytest.raises(RuntimeError, match=r"with opforge\.Graph"):
        opforge.placeholder("float")
    with opforge.Graph():
        foreign = opforge.constant(1)
    with opforge.Graph():
        own, session = opforge.constant(1), opforge.Session()
        for misuse in lambda: ops.neg(foreign), lambda: session.run(foreign):
            with pytest.raises(ValueError, match="another graph"):
                misuse()
        with pytest.raises(opforge.Error, match="nonsense"):
            opforge.Session(target="nonsense")
        for option in "graph", "target", "num_threads", "executor":
            with pytest.raises(TypeError, match=f"`{option}` must be of type"):
                opforge.Session(**{option: 0.5})
    session.run(own)
    session.close()
    with pytest.raises(RuntimeError, match="closed"):
        session.run(own)


def test_a_tensor_keeps_its_graph_alive_and_no_longer():
    with opforge.Graph():
        tensor = opforge.constant(1)
    gc.collect()
    assert opforge.Session(tensor.graph).run(tensor) == 1
    graph = weakref.ref(tensor.graph)
    del tensor
    gc.collect()
    assert graph() is None


def test_threads_share_a_session(graph):
    x = opforge.placeholder("int32")
    square, session = x * x, opforge.Session()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda i: session.run(square, {x: i}), range(500)))
    assert results == [i * i for i in range(500)]


@pytest.mark.parametrize("executor", ["inline", "parallel"])
def test_ctrl_c_stops_a_run_between_nodes(python, probes, executor):
    script = """
        import signal, sys, opforge
        signal.signal(signal.SIGINT, signal.default_int_handler)
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.Graph():
            counts = [opforge.placeholder("int64")]
            for _ in range(3000):
                counts.append(lib.step(counts[-1]))
            finished = opforge.ops.variable_v2([], "int64")
            session = opforge.Session(executor=sys.argv[2])
            session.run(opforge.ops.assign(finished, 0))
        try:
            session.run(opforge.ops.assign(finished, counts[-1]), {counts[0]: 0})
        except KeyboardInterrupt:
            print(*session.run([finished, counts[2]], {counts[0]: 1}))
    """
    assert python(script, os.fspath(probes), executor).stdout == "0 3\n"


def test_sysconfig_gives_the_flags_for_a_plugin_and_a_program(run, tmp_path):
    assert os.path.isfile(f"{sysconfig.get_include()}/opforge/op.h")
    assert os.path.isfile(f"{sysconfig.get_lib()}/libopforge.so")
    source = tmp_path / "main.c"
    source.write_text(
        '#include <stdio.h>\n#include "opforge/c_api.h"\nint main() { puts(OF_Version()); }'
    )
    flags = [*sysconfig.get_compile_flags(), *sysconfig.get_link_flags()]
    run("gcc", source, "-o", tmp_path / "main", *flags)
    assert run(tmp_path / "main").stdout.strip() == opforge.__version__


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("num_threads", lambda n: opforge.Session(opforge.Graph(), num_threads=n)),
        ("ps_tasks", lambda n: opforge.set_device_setter(opforge.Graph(), n)),
        ("task", lambda n: opforge.Server({}, "ps", n)),
        ("seed", lambda n: opforge.nn.Net(n * n)),
    ],
)
def test_an_integer_option_that_is_too_large_is_named(name, use):
    with pytest.raises(opforge.errors.ArgumentOverflowError, match=f"`{name}` must fit in int"):
        use(2**40)
