"""An extension that was written for PyTorch, built against our headers and against its own."""

import functools
import shlex
import tempfile

from harness import ROOT, Bench

from suites.bridges import TORCH_FLAGS

SOURCE = ROOT / "examples" / "extension" / "smooth.cc"
WORKER = ROOT / "benchmarks" / "extension_worker.py"
CONTESTANTS = ("OpForge", "WithSpec", "PyTorch")
PYTHON_FLAGS = """
import sys, sysconfig
print(f"-I{sysconfig.get_path('include')} -I{sys.prefix}/include -ltorch_python")
"""


def measure(bench: Bench) -> None:
    ours, theirs = bench.scratch / "smooth.so", bench.scratch / "native_smooth.so"
    flags = shlex.split(bench.run(bench.peers_python, "-c", TORCH_FLAGS + PYTHON_FLAGS))
    # Without -fopenmp, PyTorch's at::parallel_for would run on one thread.
    flags += ["-O3", "-fopenmp", "-shared", "-fPIC", "-DTORCH_EXTENSION_NAME=native_smooth"]

    def build_ours() -> float:
        cache = {"OPFORGE_CACHE_DIR": tempfile.mkdtemp(dir=bench.scratch)}
        return bench.wall_seconds(bench.opforge, "build", SOURCE, "-o", ours, env=cache)

    def build_theirs() -> float:
        return bench.wall_seconds("g++", SOURCE, "-o", theirs, *flags)

    seconds = bench.best({"OpForge": build_ours, "PyTorch": build_theirs}, rounds=3)
    met = seconds["OpForge"] * 5 <= seconds["PyTorch"]
    bench.record("Compile and link an extension", "s", seconds, "a fifth of PyTorch's", met)

    with bench.worker(bench.peers_python, WORKER, SOURCE, bench.scratch) as ask:
        for rows, length, threads in [(512, 4096, 1), (512, 4096, 2), (1, 4, 1)]:
            request = f"{rows} {length} {threads}"
            turns = {who: functools.partial(ask, f"{who} {request}") for who in CONTESTANTS}
            us = {who: 1e6 * best for who, best in bench.best(turns).items()}
            name = f"Its function on {rows} rows of {length}, threads: {threads}"
            if rows == 1:
                bench.record(name, "µs", us)
            else:
                bench.record(name, "µs", us, "no slower", us["OpForge"] <= us["PyTorch"])
