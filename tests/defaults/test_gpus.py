"""Failures and memory on a device, tried on one that keeps its tensors in the CPU's memory."""

import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def gpu(build_plugin):
    return build_plugin(HERE / "pretend_gpu.cc", "-O0", name="gpu")


def test_a_device_that_failed_to_open_is_tried_again(python, gpu):
    script = """
        import os, sys, opforge
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.device("GPU:0"):
            try:
                lib.where()
            except opforge.Error as error:
                print("it is busy" in str(error))
            del os.environ["GPU_IS_BUSY"]
            print(len(lib.where()))"""
    assert python(script, gpu, env={"GPU_IS_BUSY": 1}).stdout.split() == ["True", "3"]


def test_a_ported_kernels_allocator_is_the_devices_unless_it_asks_for_the_host(python, gpu):
    script = """
        import sys, opforge
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.device("GPU:0"):
            print(lib.where().tolist())"""
    assert python(script, gpu).stdout == "[1, 0, 0]\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc on PATH")
def test_a_launch_that_fails_is_an_error(python, build_plugin, gpu):
    script = """
        import sys, opforge
        _, lib = map(opforge.load_op_library, sys.argv[1:])
        with opforge.device("GPU:0"):
            lib.bad_launch()"""
    plugin = build_plugin(HERE / "bad_launch.cu", "-arch=sm_80", "-O0")
    message = python(script, gpu, plugin, status=1).stderr.splitlines()[-1]
    assert "BadLaunch" in message
    assert "a kernel launch or another call to CUDA failed: " in message
