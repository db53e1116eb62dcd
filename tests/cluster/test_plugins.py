"""An op means the same code in every task, and no code crosses the wire."""

import re
import shutil
import signal

import opforge
import pytest
from opforge import errors


def graph_on(probe, *devices):
    with opforge.Graph() as graph:
        y = opforge.constant(10.0)
        for device in devices:
            with opforge.device(device):
                y = probe.cluster_probe(y)
    return graph, y


@pytest.mark.parametrize("master", ["ps0", "worker1"])
def test_a_missing_plugin_is_named_with_its_op_and_task_before_any_step(
    start, probe, events, master
):
    cluster = start("--plugin", probe, started=["ps0", "worker0"])
    cluster.start("worker1")
    log = events("first")
    with opforge.Graph() as graph:
        with opforge.device("/job:worker/task:0"):
            y = probe.cluster_probe(1.0, log=log.path)
        with opforge.device("/job:worker/task:1"):
            y = probe.cluster_probe(y)
    expected = r"ClusterProbe.*/job:worker/task:1 at \S+ has not loaded \S+/probe\.so.*--plugin"
    with pytest.raises(errors.NotFoundError, match=expected):
        opforge.Session(graph, cluster.target(master)).run(y)
    assert log.count("made") == 0


def test_a_different_plugin_is_refused_until_sighup_reloads_the_right_one(
    start, probe, probe_versions, tmp_path, wait_until
):
    file = shutil.copy(probe_versions[2], tmp_path / "theirs.so")
    cluster = start("--plugin", probe, started=["ps0", "worker0"])
    cluster.start("worker1", "--plugin", file)
    graph, y = graph_on(probe, "/job:worker/task:0", "/job:worker/task:1")
    expected = rf"ClusterProbe.*task:1 at \S+ has the op from {re.escape(str(file))}.*/probe\.so"
    with pytest.raises(errors.FailedPreconditionError, match=expected):
        opforge.Session(graph, cluster.target()).run(y)

    shutil.copy(probe_versions[1], file)
    cluster.processes["worker1"].send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in cluster.log("worker1"))
    assert opforge.Session(graph, cluster.target()).run(y) == 10


def test_after_sighup_live_sessions_keep_their_code_and_new_ones_get_the_new(
    start, probe, probe_versions, tmp_path, wait_until
):
    file = shutil.copy(probe_versions[1], tmp_path / "live.so")
    cluster = start("--plugin", file, names=["ps0"])
    graph, y = graph_on(probe, "/job:ps")
    live = opforge.Session(graph, cluster.target())

    file.write_bytes(b"half a file")
    cluster.processes["ps0"].send_signal(signal.SIGHUP)
    wait_until(lambda: "The version before stays" in cluster.log("ps0"))
    assert opforge.Session(graph, cluster.target()).run(y) == 10

    shutil.copy(probe_versions[2], file)
    cluster.processes["ps0"].send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in cluster.log("ps0"))
    probe.reload(probe_versions[2])
    try:
        assert live.run(y) == 10
        assert opforge.Session(graph, cluster.target()).run(y) == 20
    finally:
        probe.reload(probe_versions[1])


def test_tasks_on_unlike_cpus_share_one_file_and_each_runs_its_own_level(
    start, build_plugin, root, monkeypatch
):
    plugin = build_plugin(root / "tests/cpu_levels/level_op.cc", "--cpu=all")
    cluster = start("--plugin", plugin, started=["ps0", "worker0"])
    lib = opforge.load_op_library(plugin)
    monkeypatch.setenv("OPFORGE_MAX_ISA", "sse2")
    cluster.start("worker1", "--plugin", plugin)
    with opforge.Graph() as graph:
        levels = []
        for task in 0, 1:
            with opforge.device(f"/job:worker/task:{task}"):
                levels.append(lib.level())
    assert opforge.Session(graph, cluster.target()).run(levels) == [lib.level(), 1]
    lib.unload()
