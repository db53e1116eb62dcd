"""Compiling an op, calling it from the command line, and the cost of a graph's nodes."""

import shlex
from collections.abc import Callable
from contextlib import AbstractContextManager

from harness import ROOT, TWICE, Bench, Word


def measure_compile(bench: Bench) -> None:
    floor = bench.scratch / "floor.cc"
    floor.write_text("#include <string>\n#include <vector>\n")
    plugin = bench.scratch / "stripped.so"
    flags = shlex.split(bench.run(bench.opforge, "flags", "--cflags"))
    command = ["g++", *flags, "-O2", "-shared", "-fPIC", "-s", "-o", str(plugin)]
    seconds = bench.best(
        {
            "<string> and <vector> alone": lambda: bench.cpu_seconds(*command, floor),
            "OpForge": lambda: bench.cpu_seconds(*command, TWICE),
        }
    )
    met = seconds["OpForge"] <= 2.5 * seconds["<string> and <vector> alone"]
    bench.record(
        "Compile and link one op", "CPU s", seconds, "2.5 times the includes", met, yardstick=True
    )
    size = plugin.stat().st_size / 1000
    bench.record("Stripped plugin", "KB", {"OpForge": size}, "under 30", size < 30)


def measure_command(bench: Bench) -> None:
    call: list[Word] = [
        bench.opforge,
        "call",
        "--plugin",
        bench.build_plugin(TWICE),
        "Twice",
        "x=[3,2]",
    ]
    ms = bench.best({"OpForge": lambda: 1e3 * bench.wall_seconds(*call)}, rounds=30)
    bench.record("opforge call, start to exit", "ms", ms, "at most 20", ms["OpForge"] <= 20)
    # A child inherits its parent's peak, so a small program must start it, and not Python.
    report = bench.scratch / "peak"
    bench.run("/usr/bin/time", "-f", "%M", "-o", report, *call)
    mib = int(report.read_text()) / 1024
    bench.record("opforge call, peak memory", "MiB", {"OpForge": mib}, "at most 20", mib <= 20)


def graph_costs(bench: Bench) -> AbstractContextManager[Callable[[str], float]]:
    program = bench.build_program(ROOT / "benchmarks" / "graph_costs.cc")
    return bench.worker(program, bench.build_plugin(TWICE))


def measure_graphs(bench: Bench) -> None:
    with graph_costs(bench) as ask:

        def row(name: str, unit: str, request: str, limit: float, rounds: int) -> None:
            value = bench.best({"OpForge": lambda: ask(request)}, rounds)
            bench.record(name, unit, value, f"at most {limit}", value["OpForge"] <= limit)

        row("One node in a chain of 1000", "ns", "node", 30, 15)
        row("Run of a one-node graph from C++", "ns", "run", 500, 15)
        row("Heap allocations in 100 steady runs", "count", "allocations", 0, 1)
        row("Build and run a million nodes", "s", "million", 5, 2)
        row("Peak memory of that", "MiB", "peak", 1024, 1)


def measure(bench: Bench) -> None:
    measure_compile(bench)
    measure_command(bench)
    measure_graphs(bench)
