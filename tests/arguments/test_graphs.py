"""Level 2 in graphs and their files, in the command, and in the plugin's own level."""

import json
import re

import ml_dtypes
import numpy as np
import opforge
import pytest
from numpy.testing import assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_a_graph_changes_no_feed_constant_or_value_that_is_read_again(lib):
    with opforge.Graph() as graph:
        fed = opforge.placeholder("float32", [2, 3])
        caches = [fed, opforge.constant(X), fed + 0]
        written = [lib.write_row(cache, [9, 9, 9], 0) for cache in caches]
    feed = X.copy()
    with opforge.Session(graph) as session:
        for _ in range(2):
            assert_array_equal(session.run(written, {fed: feed}), [[[9, 9, 9], X[1]]] * 3)
            assert_array_equal(session.run([*written, *caches], {fed: feed})[3:], [X] * 3)
    assert_array_equal(feed, X)


def test_a_gradient_function_that_forgets_a_new_value_is_an_error(lib):
    with opforge.Graph():
        total, x = opforge.constant(1.0), opforge.constant(2.0)
        with pytest.raises(opforge.Error, match="the gradient of the new value of 'total'"):
            opforge.gradients(lib.forgetful(total, x).total, [x])


def test_so_is_one_in_python(lib):
    with opforge.Graph():
        total, x = opforge.constant(1.0), opforge.constant(2.0)
        y = opforge.ops.add(*lib.forgetful(total, x))
        assert opforge.gradients(y, [x], overrides={"Forgetful": lambda op, a, b: (b, a + b)})
        with pytest.raises(opforge.Error, match="the gradient of the new value of 'total'"):
            opforge.gradients(y, [x], overrides={"Forgetful": lambda op, a, b: (None, a)})


def test_gradient_functions_find_each_input_in_its_place(lib):
    def in_python(op, grad):
        assert op.inputs == (None, None, x)
        return None, grad, 3 * grad

    with opforge.Graph() as graph:
        x = opforge.constant(2.0)
        y = lib.masked(None, None, x)
        found = opforge.gradients(y, [x]) + opforge.gradients(
            y, [x], overrides={"Masked": in_python}
        )
    with opforge.Session(graph) as session:
        assert session.run(found) == [1, 3]


@pytest.mark.parametrize("form", ["plain", "by a call", "in Python"])
def test_each_run_draws_anew_and_its_gradient_agrees(lib, form):
    overrides = {"DropHalf": lambda op, grad: lib.drop_half(grad)} if form == "in Python" else {}
    with opforge.Graph() as graph:
        x = opforge.constant(np.ones(200, np.float32))
        y = lib.drop_by_call(x) if form == "by a call" else lib.drop_half(x)
        (gradient,) = opforge.gradients(y, [x], overrides=overrides)
    with opforge.Session(graph) as session:
        first, second = session.run([y, gradient]), session.run([y, gradient])
    assert_array_equal(*first)
    assert_array_equal(*second)
    assert first[0].tolist() != second[0].tolist()


def format_of(graph, path):
    opforge.save_graph(graph, path)
    return int(re.search(r'"_opforge_format"\s+value \{\s+i: (\d+)', path.read_text())[1])


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
def test_every_word_survives_a_file(lib, tmp_path, suffix):
    with opforge.Graph() as graph:
        x = opforge.constant(X)
        narrow = opforge.constant(X.astype(ml_dtypes.float8_e4m3fn))
        outputs = [
            lib.affine(None, x, X[1]),
            lib.affine(X[1], x),
            *lib.add_into(x, x),
            lib.show_doubles(x, 1 / 3, [1e-310, -np.inf]),
            lib.requantize(narrow),
            lib.drop_half(x),
        ]
    opforge.save_graph(graph, tmp_path / f"graph{suffix}")
    results = []
    for each in graph, opforge.load_graph(tmp_path / f"graph{suffix}"):
        opforge.set_seed(1)
        with opforge.Session(each) as session:
            results.append([y.tobytes() for y in session.run([y.name for y in outputs])])
    assert results[0] == results[1]
    assert format_of(graph, tmp_path / "new.pbtxt") == 2


def test_a_graph_that_uses_nothing_new_stays_in_format_1(tmp_path):
    with opforge.Graph() as graph:
        opforge.ops.cast(opforge.constant(X), "float64")
    assert format_of(graph, tmp_path / "old.pbtxt") == 1


def test_the_command_calls_and_describes_the_ops(request, plugin, call):
    assert call(plugin, "Affine", x=[[1, 2]], bias=[1, 1])["y"] == [[2, 3]]
    assert call(plugin, "WriteRow", cache=[[0], [0]], row=[5], at=1)["cache"] == [[0], [5]]
    assert call(plugin, "ShowDoubles", x=0, one=1 / 3)["y"][0] == 1 / 3
    command = request.getfixturevalue("opforge")
    ops = {op["name"]: op for op in json.loads(command("inspect", plugin, "--json").stdout)["ops"]}
    total = ops["AddInto"]["inputs"][0]
    assert (total["optional"], total["mutable"], total["strided"]) == (False, True, True)
    assert (ops["DropHalf"]["random"], ops["Affine"]["random"]) == (True, False)
    assert "the new value of total" in command("inspect", plugin).stdout


def test_a_file_of_format_2_gives_its_values(lib, root):
    with opforge.Session(
        opforge.load_graph(root / "tests/frozen/golden/v2/arguments.pb")
    ) as session:
        shifted, written, doubles, narrow = session.run(
            ["shifted:0", "written:0", "doubles:0", "narrow:0"]
        )
        assert set(session.run("dropped:0").flat) <= {0, 2}
    assert_array_equal([shifted, written], [X + X[1], [X[1], X[1]]])
    assert (doubles.tolist(), narrow.tolist()) == ([1 / 3, 1e-300, 2], [0.5, 448])
