"""Kernels as users write them, built with the default flags, beside the frameworks' own."""

import functools
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, TWICE, Bench

from suites.bridges import TORCH_FLAGS
from suites.node_bridges import FOLDER, build_native

EXAMPLE = ROOT / "examples" / "transformer"
KERNELS = {
    "gelu": "GELU",
    "row_softmax": "Softmax",
    "rms_norm": "RMS norm",
    "silu_and_mul": "Silu-and-mul",
}
CONTESTANTS = ("OpForge", "OpForge in PyTorch", "PyTorch", "torch.compile", "at::vec")
CAPABILITY = "import torch; print(torch.backends.cpu.get_cpu_capability())"

Ask = Callable[[str], float]


def build_extension(bench: Bench) -> Path:
    capability = bench.run(bench.peers_python, "-c", CAPABILITY).strip()
    flags = shlex.split(bench.run(bench.peers_python, "-c", TORCH_FLAGS))
    defines = [f"-DCPU_CAPABILITY={capability}", f"-DCPU_CAPABILITY_{capability}"]
    return build_native(bench, "torch_kernels", *flags, *defines, "-fopenmp")


def microseconds(bench: Bench, ask: Ask, case: str, *contestants: str) -> dict[str, float]:
    turns = {who: functools.partial(ask, f"{who};{case}") for who in contestants}
    return {who: 1e6 * seconds for who, seconds in bench.best(turns, rounds=4).items()}


def measure_plain_loops(bench: Bench, ask: Ask) -> None:
    us = microseconds(bench, ask, "twice;float32;65536", "OpForge", "NumPy")
    met = us["OpForge"] <= 1.2 * us["NumPy"]
    bench.record("Twice on 65,536 floats", "µs", us, "within 1.2 times NumPy", met)
    for size in 1 << 16, 1 << 22:
        us = microseconds(bench, ask, f"swish;float32;{size}", "OpForge", "PyTorch")
        met = us["OpForge"] <= us["PyTorch"]
        bench.record(f"Swish on {size:,} floats", "µs", us, "as fast as PyTorch's silu", met)


def measure_kernels(bench: Bench, ask: Ask, threads: int) -> None:
    for name, title in KERNELS.items():
        for dtype in "float32", "bfloat16":
            us = microseconds(bench, ask, f"{name};{dtype};128,2816", *CONTESTANTS)
            met = max(us["OpForge"], us["OpForge in PyTorch"]) <= us["PyTorch"]
            row = f"{title}, {dtype}, threads: {threads}"
            bench.record(row, "µs", us, "as fast as eager PyTorch", met)


def measure_generation(bench: Bench, threads: int, env: dict[str, str]) -> None:
    printed = bench.run(bench.peers_python, EXAMPLE / "generate.py", env=env)
    stock, ours = map(float, re.findall(r"([\d.]+) tokens a second", printed))
    bench.record(f"distilgpt2, threads: {threads}", "tokens/s", {"OpForge": ours, "PyTorch": stock})


def measure(bench: Bench) -> None:
    others = [EXAMPLE / f"{name}.cc" for name in KERNELS]
    plugin = bench.build_plugin(TWICE, ROOT / "user_ops" / "swish.cc", *others)
    extension = build_extension(bench)
    for threads in 1, 2:
        env = dict.fromkeys(("OPFORGE_NUM_THREADS", "OMP_NUM_THREADS"), str(threads))
        env |= bench.inductor_environment()
        command = (bench.peers_python, FOLDER / "kernels_worker.py", threads, plugin, extension)
        with bench.worker(*command, env=env) as ask:
            if threads == 1:  # Twice has no parallel loop.
                measure_plain_loops(bench, ask)
            measure_kernels(bench, ask, threads)
        measure_generation(bench, threads, env)
