"""The product of two float32 matrices, called from Python, with its result allocated each time."""

from harness import ROOT, Bench
from matmul_worker import FRAMEWORKS
from turns import best_seconds, contestants

WORKER = ROOT / "benchmarks" / "matmul_worker.py"


def measure(bench: Bench) -> None:
    for threads in (1, 2):
        with contestants(bench, WORKER, FRAMEWORKS, threads) as workers:
            for side in (256, 1024):
                seconds = best_seconds(bench, workers, str(side))
                rates = {name: 2e-9 * side**3 / value for name, value in seconds.items()}
                met = rates["OpForge"] >= 0.9 * max(rates.values())
                name = f"MatMul {side}, threads: {threads}"
                bench.record(name, "GFLOP/s", rates, "0.9 of the fastest peer", met)
