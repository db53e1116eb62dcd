"""The timeline of a session's runs."""

import json

import opforge as of
import pytest

NAP = 20_000  # Microseconds, at the least.


def events_in(path, phase):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == phase]


@pytest.mark.parametrize("executor", ["inline", "parallel"])
def test_each_node_lies_within_its_run_and_after_its_inputs(assorted, tmp_path, executor):
    with of.Graph() as graph:
        total = of.ops.add_n([assorted.file_nap(name=name) for name in "ab"], name="total")
    session = of.Session(graph, executor=executor, num_threads=2)
    session.run(total)
    with of.trace(session, tmp_path / "trace.json"):
        session.run(total)
    session.run(total)

    spans = events_in(tmp_path / "trace.json", "X")
    assert sorted(span["name"] for span in spans) == ["a", "b", "run", "total"]
    a, b, run, total = sorted(spans, key=lambda span: span["name"])
    assert a["args"] == {"op": "FileNap"}
    for nap in (a, b):
        assert nap["dur"] >= NAP
        assert run["ts"] <= nap["ts"] <= nap["ts"] + nap["dur"] <= total["ts"] + 1e-3
    assert total["ts"] + total["dur"] <= run["ts"] + run["dur"] + 1e-3
    overlap = a["ts"] < b["ts"] + b["dur"] and b["ts"] < a["ts"] + a["dur"]
    assert not (overlap and a["tid"] == b["tid"])
    named = {event.get("tid") for event in events_in(tmp_path / "trace.json", "M")}
    assert {span["tid"] for span in spans} <= named


def test_an_asynchronous_kernel_has_a_beginning_and_an_end(assorted, tmp_path):
    with of.Graph() as graph:
        fetches = [assorted.file_later(name="later"), assorted.file_nap()]
    session = of.Session(graph)
    with of.trace(session, tmp_path / "trace.json"):
        session.run(fetches)
    (begin,), (end,) = (events_in(tmp_path / "trace.json", phase) for phase in "be")
    assert (begin["name"], begin["id"]) == ("later", end["id"])
    assert end["ts"] - begin["ts"] >= NAP


def test_a_failed_run_is_traced_and_the_next_trace_starts_empty(tmp_path):
    with of.Graph() as graph:
        x = of.placeholder("float32", name="x")
    session, path = of.Session(graph), tmp_path / "trace.json"
    with pytest.raises(of.Error, match="placeholder 'x'"), of.trace(session, path):
        session.run(x)
    assert [span["name"] for span in events_in(path, "X")] == ["x", "run"]
    with of.trace(session, path), pytest.raises(of.Error, match="being traced already"):
        of.trace(session, path).__enter__()
    assert events_in(path, "X") == []
