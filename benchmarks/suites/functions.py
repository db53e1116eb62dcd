"""Ops that are made from one function, with their derived gradients, beside PyTorch's."""

import functools
from collections.abc import Callable

from harness import ROOT, Bench

HERE = ROOT / "benchmarks"
# Each has a title, and how many times as fast as eager PyTorch it should be.
FUNCTIONS = {
    "swish": ("Swish", 1),
    "gelu": ("GELU", 1),
    "focal_loss": ("Focal loss", 2),
    "rms_norm": ("RMS norm", 2),
    "silu_and_mul": ("Silu-and-mul", 2),
}
LAYOUTS = {"roi_align": "channels last", "planar": "channels first"}

Ask = Callable[[str], float]


def contest(bench: Bench, ask: Ask, request: str, *contestants: str) -> dict[str, float]:
    """Gives the best answer of each, for a request in which "{}" stands for the contestant."""
    turns = {who: functools.partial(ask, request.format(who)) for who in contestants}
    return bench.best(turns, rounds=4)


def measure_training(bench: Bench, ask: Ask, threads: int) -> None:
    for name, (title, factor) in FUNCTIONS.items():
        for rows in 128, 1280:
            request = f"train;{{}};{name};{rows}"
            seconds = contest(bench, ask, request, "OpForge", "PyTorch", "torch.compile")
            us = {who: 1e6 * value for who, value in seconds.items()}
            goal = "as fast as the built-in" if factor == 1 else "twice as fast as eager PyTorch"
            row = f"{title}, forward and backward, {rows} rows, threads: {threads}"
            bench.record(row, "µs", us, goal, factor * us["OpForge"] <= us["PyTorch"])


def measure_roi_align(bench: Bench, ask: Ask, threads: int) -> None:
    for name, layout in LAYOUTS.items():
        seconds = contest(bench, ask, f"pool;{{}};{name}", "OpForge", "By hand")
        ms = {who: 1e3 * value for who, value in seconds.items()}
        row, met = (
            f"RoIAlign's backward, {layout}, threads: {threads}",
            ms["OpForge"] <= 4 * ms["By hand"],
        )
        bench.record(row, "ms", ms, "within 4 times a hand-written one", met, yardstick=True)


def measure_editing(bench: Bench, ask: Ask) -> None:
    seconds = contest(bench, ask, "edit;{}", "OpForge", "torch.compile")
    row = "From an edit of Swish to its value and gradient"
    bench.record(row, "s", seconds, "under 2 s", seconds["OpForge"] < 2)


def measure(bench: Bench) -> None:
    others = [ROOT / "examples" / "functions" / f"{name}.cc" for name in list(FUNCTIONS)[1:]]
    plugin = bench.build_plugin(ROOT / "user_ops/swish.cc", HERE / "roi_align_peers.cc", *others)
    for threads in 1, 2:
        env = dict.fromkeys(("OPFORGE_NUM_THREADS", "OMP_NUM_THREADS"), str(threads))
        env |= bench.inductor_environment()
        command = (bench.peers_python, HERE / "functions_worker.py", threads, plugin, bench.scratch)
        with bench.worker(*command, env=env) as ask:
            # This comes first, while the process has no freed memory that it could use again.
            for rows in 1280, 12_800:
                row = f"The extra memory of RMS norm's gradient, {rows} rows, threads: {threads}"
                bench.record(row, "KiB", {"OpForge": ask(f"extra_bytes;{rows}") / 1024})
            measure_training(bench, ask, threads)
            measure_roi_align(bench, ask, threads)
            if threads == 2:
                measure_editing(bench, ask)
