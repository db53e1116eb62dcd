"""A plugin's op in PyTorch and JAX, beside the same op written for each."""

import functools
import shlex
from collections.abc import Callable
from pathlib import Path

from harness import TWICE, Bench

from suites.core import graph_costs
from suites.node_bridges import ALIGN, FOLDER, LARGE, NODES, build_native

WORKER = FOLDER / "bridges_worker.py"
TORCH_FLAGS = """
from torch.utils.cpp_extension import include_paths, library_paths
print(*(f"-I{path}" for path in include_paths()), *(f"-L{path}" for path in library_paths()))
print("-std=c++20 -lc10 -ltorch_cpu")
"""


def seconds(
    bench: Bench, ask: Callable[[str], float], request: str, rounds: int = 7
) -> dict[str, float]:
    turns = {who: functools.partial(ask, f"{who} {request}") for who in ("OpForge", "native")}
    return bench.best(turns, rounds)


def measure_large(bench: Bench, ask: Callable[[str], float], framework: str) -> None:
    ms = {who: 1e3 * s for who, s in seconds(bench, ask, f"plain 1 {LARGE}", rounds=15).items()}
    met = ms["OpForge"] <= 1.03 * ms["native"]
    bench.record(f"64 MiB in {framework}", "ms", ms, "within 3% of native", met)


def measure_torch(bench: Bench, plugin: Path) -> None:
    flags = shlex.split(bench.run(bench.peers_python, "-c", TORCH_FLAGS))
    native = build_native(bench, "torch_twice", *flags)
    with bench.worker(bench.peers_python, WORKER, "PyTorch", plugin, native) as ask:
        for title, case, limit in [
            ("An eager call in PyTorch", "plain", 10),
            ("The same, recording a gradient", "recording", 25),
        ]:
            us = {who: 1e6 * s for who, s in seconds(bench, ask, f"{case} 1 2").items()}
            bench.record(title, "µs", us, f"at most {limit}", us["OpForge"] <= limit)
        measure_large(bench, ask, "PyTorch")


def measure_jax(bench: Bench, plugin: Path) -> None:
    headers = bench.run(bench.peers_python, "-c", "import jax; print(jax.ffi.include_dir())")
    native = build_native(bench, "jax_twice", "-isystem", headers.strip())
    with bench.worker(bench.peers_python, WORKER, "JAX", plugin, native) as ask:
        long, short = seconds(bench, ask, f"plain {NODES + 1} 2"), seconds(bench, ask, "plain 1 2")
        ns = {who: 1e9 * (long[who] - short[who]) / NODES for who in long}
        met = ns["OpForge"] <= 1.5 * ns["native"]
        bench.record("A node in JAX", "ns", ns, "1.5 times native", met)
        with graph_costs(bench) as ask_ours:
            ns = {**bench.best({"OpForge": lambda: ask_ours("node")}, 15), "JAX": ns["native"]}
        met = ns["OpForge"] <= ns["JAX"] / 4
        bench.record("A node in each one's own graph", "ns", ns, "a quarter of JAX's", met)
        measure_large(bench, ask, "JAX")


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(TWICE, ALIGN)
    measure_torch(bench, plugin)
    measure_jax(bench, plugin)
