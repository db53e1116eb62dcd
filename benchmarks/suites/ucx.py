"""Large tensors between two worker processes over UCX, beside the same over our gRPC."""

import contextlib
import subprocess
import sys

from harness import DIST, Bench, Word
from turns import best_seconds

from suites.cluster import LOOPBACK_ONLY, WORKER

# For each contestant, the value of UCX_TLS and the arguments of its worker.
CONTESTANTS = {
    "shared memory": ("all", ["ucx"]),
    "UCX's TCP": ("tcp", ["ucx", "insecure"]),
    "gRPC": ("all", ["grpc"]),
}


def measure(bench: Bench) -> None:
    if not (DIST / "lib/libopforge_ucx.so").exists():
        print("Skipped: OpForge was built without UCX's headers.")
        return
    if subprocess.run([LOOPBACK_ONLY, "true"], check=False).returncode != 0:
        print("Skipped: UCX is started only in a network namespace.")
        return
    command: list[Word] = [LOOPBACK_ONLY, sys.executable, WORKER, "OpForge"]
    with contextlib.ExitStack() as stack:
        workers = {
            name: stack.enter_context(bench.worker(*command, *words, env={"UCX_TLS": allowed}))
            for name, (allowed, words) in CONTESTANTS.items()
        }
        large = best_seconds(bench, workers, "transfer")
        bench.record(
            "64 MiB from one worker to another",
            "ms",
            {name: seconds * 1e3 for name, seconds in large.items()},
            "shared memory at least 2 times as fast as gRPC",
            large["shared memory"] * 2 <= large["gRPC"],
        )
        small = best_seconds(bench, workers, "small")
        figures = {name: seconds * 1e6 for name, seconds in small.items()}
        bench.record("A small step across two workers", "us", figures)

    for harm in "killed", "frozen":
        for role in "sender", "receiver":
            figures = {}
            for name, (allowed, words) in CONTESTANTS.items():
                with bench.worker(*command, *words, env={"UCX_TLS": allowed}) as ask:
                    figures[name] = ask(f"{role} {harm}")
            title = f"From the {role}'s being {harm} during a transfer to the step's failure"
            bench.record(title, "s", figures, "at most 5", max(figures.values()) <= 5)
