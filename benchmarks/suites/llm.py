"""examples/llm: a write to a cache of any size, and a language model beside PyTorch's own."""

import functools
import re

from harness import ROOT, Bench

EXAMPLE = ROOT / "examples" / "llm"
CALLERS = ("NumPy", "PyTorch", "PyTorch, compiled", "JAX, donated")


def measure_writes(bench: Bench, env: dict[str, str]) -> None:
    plugin = bench.build_plugin(EXAMPLE / "write_cache.cc")
    worker = ROOT / "benchmarks" / "cache_write_worker.py"
    with bench.worker(bench.peers_python, worker, plugin, env=env) as ask:
        for caller in CALLERS:
            turns = {f"{size} MiB": functools.partial(ask, f"{caller};{size}") for size in (256, 1)}
            us = {size: 1e6 * seconds for size, seconds in bench.best(turns, rounds=3).items()}
            met = us["256 MiB"] <= 2 * us["1 MiB"]
            bench.record(f"One token into a cache, from {caller}", "µs", us, "within 2 times", met)


def measure_generation(bench: Bench, env: dict[str, str]) -> None:
    printed = bench.run(bench.peers_python, EXAMPLE / "complete.py", "--compile", env=env)
    found = map(float, re.findall(r"([\d.]+) tokens a second", printed))
    eager, ours, int4, compiled, ours_compiled = found
    speeds = {"OpForge": ours, "OpForge, int4": int4, "PyTorch": eager}
    bench.record("SmolLM2-135M", "tokens/s", speeds, "1.5 times PyTorch", ours >= 1.5 * eager)
    speeds = {"OpForge": ours_compiled, "PyTorch": compiled}
    bench.record("The same, compiled", "tokens/s", speeds, "no slower", ours_compiled >= compiled)


def measure(bench: Bench) -> None:
    env = bench.inductor_environment()
    measure_writes(bench, env)
    measure_generation(bench, env)
