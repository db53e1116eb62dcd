"""opforge doctor."""

import os
from pathlib import Path

import pytest


def test_it_reports_the_compiler_the_cpu_and_the_devices(command, run):
    lines = command("doctor", env={"CXX": "g++"}).stdout.splitlines()
    report = dict(line.split(":", 1) for line in lines)
    assert run("g++", "-dumpfullversion").stdout.strip() in report["Compiler"]
    assert f" {len(os.sched_getaffinity(0))} usable" in report["CPUs"]
    assert ("x86-64-v3" in report["CPUs"] or "x86-64-v4" in report["CPUs"]) == (
        " avx2 " in Path("/proc/cpuinfo").read_text()
    )
    assert "/device:CPU:0" in report["Devices"]


def test_a_missing_compiler_is_a_problem_but_the_rest_is_reported(command, my_op):
    printed = command("doctor", os.fspath(my_op), env={"CXX": "g++-99"}, status=1).stdout
    assert "PROBLEM: The C++ compiler 'g++-99'" in printed
    assert "loads; ABI level 1, ops: 1, kernels: 1" in printed


def test_an_op_that_no_device_can_run_is_pointed_out(command, awkward):
    printed = command("doctor", os.fspath(awkward)).stdout
    assert "no kernel for Kinds" in printed
    assert "no kernel for Reserved " not in printed


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("int answer = 42;", "not an OpForge plugin"),
        ('#include "opforge/op.h"\nint Absent(float); int x = Absent(1);', "Absent(float)"),
        ('#include "opforge/op.h"\nint x = (std::abort(), 1);', "Abort"),
    ],
)
def test_it_says_why_a_library_will_not_load(command, dist, source, reason):
    from opforge._build import Recipe

    plugin = Recipe((), source, (), "", "").build()
    assert reason in command("doctor", plugin, status=1).stdout.partition("Plugin:   PROBLEM")[2]
