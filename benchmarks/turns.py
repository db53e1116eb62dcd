"""Both sides of a contest in which each framework repeats one call in a process of its own."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness import Bench

TURN_SECONDS = 0.15
# Long enough for a framework's idle threads to stop spinning, which would slow the next one.
REST_SECONDS = 0.2

Ask = Callable[[str], float]


def thread_limits(threads: int) -> dict[str, str]:
    """Returns the environment in which each framework has that many threads, and oneDNN is on."""
    limits = ("OPFORGE_NUM_THREADS", "OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
    env = dict.fromkeys((*limits, "TF_NUM_INTEROP_THREADS"), str(threads))
    return {**env, "TF_ENABLE_ONEDNN_OPTS": "1"}


@contextlib.contextmanager
def contestants(
    bench: Bench, worker: Path, names: Iterable[str], threads: int
) -> Iterator[dict[str, Ask]]:
    """Starts `worker NAME THREADS` for each name."""
    env = thread_limits(threads)
    with contextlib.ExitStack() as stack:
        yield {
            name: stack.enter_context(
                bench.worker(
                    sys.executable if name == "OpForge" else bench.peers_python,
                    *(worker, name, threads),
                    env=env,
                )
            )
            for name in names
        }


def best_seconds(bench: Bench, workers: dict[str, Ask], request: str) -> dict[str, float]:
    turns = {name: functools.partial(ask, request) for name, ask in workers.items()}
    return bench.best(turns, rounds=5)


def take_turn(call: Callable[[], object], repeats: int) -> float:
    """The seconds for one call, in the fastest run of `repeats` calls."""
    runs: list[float] = []
    while sum(runs) < TURN_SECONDS or len(runs) < 3:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        runs.append(time.perf_counter() - start)
    time.sleep(REST_SECONDS)
    return min(runs) / repeats
