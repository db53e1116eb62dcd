"""Steps across two worker processes on loopback, beside TensorFlow's own gRPC server."""

import contextlib
import subprocess
import sys

from harness import ROOT, Bench
from turns import best_seconds

LOOPBACK_ONLY = ROOT / "tools/dev/lib/loopback_only.sh"
WORKER = ROOT / "benchmarks/cluster_worker.py"


def measure(bench: Bench) -> None:
    if subprocess.run([LOOPBACK_ONLY, "true"], check=False).returncode != 0:
        print("Skipped: TensorFlow's server listens on every interface, so it needs a namespace.")
        return
    pythons = {"OpForge": sys.executable, "TensorFlow": bench.peers_python}
    with contextlib.ExitStack() as stack:
        workers = {
            name: stack.enter_context(bench.worker(LOOPBACK_ONLY, python, WORKER, name))
            for name, python in pythons.items()
        }
        small = best_seconds(bench, workers, "small")
        bench.record(
            "A small step across two workers",
            "us",
            {name: seconds * 1e6 for name, seconds in small.items()},
            "at least 1.5 times faster than TensorFlow",
            small["OpForge"] * 1.5 <= small["TensorFlow"],
        )
        large = best_seconds(bench, workers, "transfer")
        bench.record(
            "64 MiB from one worker to another",
            "ms",
            {name: seconds * 1e3 for name, seconds in large.items()},
            "no slower than TensorFlow",
            large["OpForge"] <= large["TensorFlow"],
        )
        growth = workers["OpForge"]("memory")
        bench.record(
            "Most memory that the client or a worker gains over 10,000 steps",
            "KiB",
            {"OpForge": growth},
            "flat: under 256 KiB",
            growth < 256,
        )
        seconds = workers["OpForge"]("frozen")
        title = "From a worker's freezing to the step's failure"
        bench.record(title, "s", {"OpForge": seconds}, "at most 5", seconds <= 5)
