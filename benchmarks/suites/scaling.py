"""What ten times the ops, nodes or bytes costs. Work that is quadratic would cost a hundred."""

import functools
import sys

from harness import ROOT, Bench

HERE = ROOT / "benchmarks"
MOST = 15  # Above ten, as the larger input fits the processor's caches less well.
# Each job of scaling_worker.py, with its smaller size.
JOBS = {
    "load": ("Load a plugin of {} ops", 3000),
    "wrappers": ("Generate wrappers for {} ops", 3000),
    "diff": ("Compare two plugins of {} ops", 3000),
    "build": ("Build a chain of {} nodes from Python", 20_000),
    "run": ("Plan and run a chain of {} nodes", 20_000),
    "gradient": ("Differentiate a chain of {} nodes", 20_000),
    "wide": ("Sum and fetch {} nodes", 20_000),
    "binary": ("Save and load {} nodes", 20_000),
    "text": ("Save and load {} nodes as text", 20_000),
    "drawing": ("Draw {} nodes as DOT", 20_000),
    "variables": ("Save and restore {} variables", 5000),
    "json": ("Read {} bytes of .npy and print them as JSON", 400_000),
}


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(HERE / "many_ops.cc")

    def milliseconds(job: str, size: int) -> float:
        worker = HERE / "scaling_worker.py"
        return 1e3 * float(bench.run(sys.executable, worker, job, size, plugin, bench.scratch))

    for job, (title, size) in JOBS.items():
        sizes = {"OpForge": size, "ten times that": 10 * size}
        turns = {name: functools.partial(milliseconds, job, n) for name, n in sizes.items()}
        ms = bench.best(turns, rounds=3)
        met = ms["ten times that"] <= MOST * ms["OpForge"]
        bench.record(
            title.format(f"{size:,}"),
            "CPU ms",
            ms,
            f"at most {MOST} times the time",
            met,
            yardstick=True,
        )
