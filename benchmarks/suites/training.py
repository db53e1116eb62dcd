"""One training step of LeNet on a batch of 64, from Python: forward, backward and Adam."""

import math

from harness import ROOT, Bench
from lenet_worker import FRAMEWORKS
from turns import Ask, best_seconds, contestants

WORKER = ROOT / "benchmarks" / "lenet_worker.py"


def measure_step(bench: Bench, workers: dict[str, Ask], threads: int) -> None:
    losses = {name: ask("loss 20") for name, ask in workers.items()}
    if not all(math.isclose(loss, losses["OpForge"], rel_tol=1e-3) for loss in losses.values()):
        raise RuntimeError(f"the frameworks do not train the same net: their losses are {losses}")
    ms = {name: 1e3 * value for name, value in best_seconds(bench, workers, "time 5").items()}
    met = all(1.3 * ms["OpForge"] <= value for name, value in ms.items() if name != "OpForge")
    name = f"LeNet step, threads: {threads}"
    bench.record(name, "ms", ms, "1.3 times faster than the fastest peer", met)


def measure_memory(bench: Bench, ask: Ask, threads: int) -> None:
    before = ask("memory 100")
    growth = ask("memory 10000") - before
    # A thread keeps up to 2 MiB of the small buffers that it frees, and these only pile up if
    # another thread made them.
    limit = 0.5 + (2 * threads if threads > 1 else 0)
    name = f"Growth from {before:.0f} MiB over 10,000 steps, threads: {threads}"
    bench.record(name, "MiB", {"OpForge": growth}, f"under {limit}", growth < limit)


def measure(bench: Bench) -> None:
    for threads in (1, 2):
        with contestants(bench, WORKER, FRAMEWORKS, threads) as workers:
            measure_step(bench, workers, threads)
            measure_memory(bench, workers["OpForge"], threads)
