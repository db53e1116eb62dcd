"""Clusters and datasets on a real local Ray, which has an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def seen(root, dist, build_plugin, tmp_path_factory):
    if "RAY_PYTHON" not in os.environ:
        pytest.fail("RAY_PYTHON is not set: run the tests with ./dev interop")
    report = tmp_path_factory.mktemp("ray") / "seen.json"
    scenarios = Path(__file__).with_name("ray_scenarios.py")
    done = subprocess.run(
        [os.environ["RAY_PYTHON"], scenarios, report, build_plugin(root / "user_ops/zero_out.cc")],
        env={**os.environ, "PYTHONPATH": f"{dist.parent}/python:{root}/examples/cluster"},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    if done.returncode == 77:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(report.read_text())


def test_training_goes_through_a_killed_worker_and_has_the_losses_of_a_local_run(seen):
    training = seen["training"]
    assert "lost /job:worker/task:1" in training["printed"]
    assert "Going back to step 20." in training["printed"]
    np.testing.assert_allclose(training["losses"], training["local"], rtol=1e-5)
    assert training["losses"][-1] < training["losses"][0] / 10


def test_ray_takes_a_plugin_to_the_tasks_without_its_file(seen):
    assert seen["shipping"]["result"] == [5, 0, 0]


def test_a_client_without_the_clusters_certificate_is_refused(seen):
    assert seen["shipping"]["plain"].startswith("UnavailableError: cannot open a session")


def test_closing_a_cluster_ends_its_servers_and_deletes_its_keys(seen):
    assert seen["shipping"]["left"] == []


def test_a_cluster_lives_on_when_only_its_target_is_kept(seen):
    assert seen["target_only"] == 3


def test_a_cluster_that_ray_has_no_room_for_says_so(seen):
    assert "DeadlineExceededError: After 1 s, Ray has no room for 10 tasks" in seen["too_many"]


def test_a_plugin_op_maps_over_a_dataset(seen):
    x, y = np.array(sorted((row["x"], row["y"]) for row in seen["dataset"])).T
    np.testing.assert_allclose(x, np.arange(1000) / 100 - 5)
    np.testing.assert_allclose(y, x / (1 + np.exp(-x)), atol=1e-12)
