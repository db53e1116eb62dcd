"""A plugin's op in ONNX Runtime's and TensorFlow's graphs, beside the same op written for each."""

import functools
import os
import shlex
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, TWICE, Bench

FOLDER = ROOT / "benchmarks"
NODES = 1000
LARGE = 16 << 20  # Floats in 64 MiB.
# For every contestant: where the linker happens to put the op's loop can otherwise double its time.
ALIGN = "-falign-loops=64"


def build_native(bench: Bench, name: str, *flags: str) -> Path:
    library = bench.scratch / f"{name}.so"
    source = FOLDER / "native" / f"{name}.cc"
    bench.run(
        "g++",
        "-std=c++17",
        "-O3",
        "-march=native",
        "-DNDEBUG",
        ALIGN,
        "-shared",
        "-fPIC",
        source,
        "-o",
        library,
        *flags,
    )
    return library


def tensorflow_flags(bench: Bench) -> list[str]:
    script = (
        "from tensorflow import sysconfig as s; print(*s.get_compile_flags(), *s.get_link_flags())"
    )
    return shlex.split(bench.run(bench.peers_python, "-c", script))


def seconds(bench: Bench, ask: Callable[[str], float], nodes: int, size: int) -> dict[str, float]:
    turns = {who: functools.partial(ask, f"{who} {nodes} {size}") for who in ("OpForge", "native")}
    return bench.best(turns, rounds=12 if size == LARGE else 5)


def compare(bench: Bench, framework: str, plugin: Path, native: Path, limit: float) -> None:
    worker = FOLDER / "node_bridges_worker.py"
    with bench.worker(bench.peers_python, worker, framework, plugin, native) as ask:
        # The difference of two chains leaves out what a run costs whatever is in it.
        long, short = seconds(bench, ask, NODES + 1, 2), seconds(bench, ask, 1, 2)
        node = {who: 1e9 * (long[who] - short[who]) / NODES for who in long}
        met = node["OpForge"] <= limit * node["native"]
        bench.record(f"A node in {framework}", "ns", node, f"{limit} times native", met)

        large = {who: 1e3 * value for who, value in seconds(bench, ask, 1, LARGE).items()}
        met = large["OpForge"] <= 1.03 * large["native"]
        bench.record(f"64 MiB in {framework}", "ms", large, "within 3% of native", met)


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(TWICE, ALIGN)
    headers = os.environ["ONNXRUNTIME_INCLUDE_DIR"]
    compare(
        bench,
        "ONNX Runtime",
        plugin,
        build_native(bench, "onnxruntime_twice", f"-I{headers}"),
        1.5,
    )
    native = build_native(bench, "tensorflow_twice", *tensorflow_flags(bench))
    for framework in "TensorFlow", "TensorFlow's single-threaded executor":
        compare(bench, framework, plugin, native, 2)
