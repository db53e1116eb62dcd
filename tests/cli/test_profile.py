"""opforge run --profile."""

import json

import numpy as np
import opforge as of
import pytest


@pytest.fixture
def graph_file(tmp_path):
    with of.Graph() as graph:
        x = of.placeholder(np.float32, [None, 300], name="x")
        hidden = of.ops.relu(of.ops.mat_mul(x, np.ones((300, 300), np.float32)))
        of.ops.sum(of.ops.exp(of.ops.exp(-hidden)), [0, 1], name="y")
    of.save_graph(graph, tmp_path / "graph.pb")
    return tmp_path / "graph.pb"


def test_the_table_has_each_ops_time_in_the_trace_of_the_runs_after_the_first(opforge, graph_file):
    trace = graph_file.with_name("trace.json")
    options = ["--feed", "x=float[200,300]", "--fetch", "y", "--repeat", 3, "--threads", 1]
    result = opforge("run", graph_file, *options, "--profile", "--trace", trace)
    assert list(json.loads(result.stdout)) == ["y"]
    heading, *rows, total = (line.split() for line in result.stderr.splitlines())
    assert heading == ["ms", "share", "nodes", "op"]
    nodes = {"OpForge>FusedMatMul": "1", "Neg": "1", "Exp": "2", "Sum": "1", "Const": "1"}
    assert {op: count for _, _, count, op in rows} == nodes
    assert rows == sorted(rows, key=lambda row: -float(row[0]))
    assert sum(float(row[1].rstrip("%")) for row in rows) == pytest.approx(100, abs=0.3)

    events = [event for event in json.loads(trace.read_text())["traceEvents"] if "dur" in event]
    first, *later = (event for event in events if event["cat"] == "run")
    assert float(total[0]) == pytest.approx(sum(run["dur"] for run in later) / 2e3, abs=1e-3)
    for ms, _, _, op in rows:
        own = [e for e in events[events.index(first) :] if e.get("args") == {"op": op}]
        assert float(ms) == pytest.approx(sum(event["dur"] for event in own) / 2e3, abs=1e-3)


def test_a_run_that_fails_still_gives_its_error(opforge, graph_file):
    result = opforge("run", graph_file, "--fetch", "y", "--profile", status=1)
    assert "needs a value for placeholder 'x'" in result.stderr
