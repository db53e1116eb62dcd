"""An extension that was written for PyTorch, built by CMake and by Bazel."""

import json

import pytest


def smooths(opforge, plugin):
    return json.loads(opforge("call", "--plugin", plugin, "Smooth", "x=[[4.0,6.0]]").stdout)["y"]


def test_cmake_builds_the_example(root, dist, run, opforge, tmp_path):
    run("cmake", "-S", root / "examples/extension", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={dist}")
    run("cmake", "--build", tmp_path)
    assert smooths(opforge, tmp_path / "smooth.so") == [[2, 4]]


@pytest.mark.slow
def test_bazel_builds_the_example(root, run, opforge):
    run("/usr/bin/bazel", "build", "//examples/extension:smooth.so", cwd=root, timeout=1800)
    assert smooths(opforge, root / "bazel-bin/examples/extension/smooth.so") == [[2, 4]]
