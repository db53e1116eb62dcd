"""A plugin's op in PyTorch and JAX, beside the same op written for each."""

import functools
import shlex
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, TWICE, Bench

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
    env = bench.inductor_environment()
    with bench.worker(bench.peers_python, WORKER, "PyTorch", plugin, native, env=env) as ask:
        for title, request, limit in [
            ("An eager call in PyTorch", "plain 1 2", 1.3),
            ("The same, recording a gradient", "recording 1 2", 2.5),
            ("A compiled chain of 100", "compiled 100 2", 1.3),
        ]:
            us = {who: 1e6 * s for who, s in seconds(bench, ask, request).items()}
            met = us["OpForge"] <= limit * us["native"]
            bench.record(title, "µs", us, f"{limit} times native", met)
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


def measure_together(bench: Bench) -> None:
    plugin = bench.build_plugin(ROOT / "examples" / "transformer" / "rms_norm.cc")
    with bench.worker(bench.peers_python, FOLDER / "together_worker.py", plugin) as ask:

        def microseconds(*requests: str) -> dict[str, float]:
            turns = {request: functools.partial(ask, request) for request in requests}
            return {request: 1e6 * seconds for request, seconds in bench.best(turns).items()}

        for framework in "PyTorch", "JAX":
            us = microseconds(f"{framework} vmap", f"{framework} direct")
            mapped, direct = us.values()
            bench.record(
                f"1,000 rows in {framework}", "µs", us, "1.5 times", mapped <= 1.5 * direct
            )
        bench.record(
            "torch.vmap of a function that does nothing", "µs", microseconds("an empty vmap")
        )
        us = microseconds("alternating", "op alone", "mm alone")
        both, *alone = us.values()
        goal = "1.15 times the sum"
        bench.record("An op and torch.mm on two threads", "µs", us, goal, both <= 1.15 * sum(alone))


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(TWICE, ALIGN)
    measure_torch(bench, plugin)
    measure_jax(bench, plugin)
    measure_together(bench)
