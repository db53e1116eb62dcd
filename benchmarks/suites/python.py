"""The Python package beside its peers: a call, a run, the import, and the loop of editing."""

import contextlib
import functools
import shlex
import sys
from pathlib import Path

from harness import ROOT, TWICE, Bench

HERE = ROOT / "benchmarks"
FRAMEWORKS = {
    "OpForge": "opforge",
    "TVM FFI": "tvm_ffi",
    "PyTorch": "torch",
    "ONNX Runtime": "onnxruntime",
    "JAX": "jax",
    "TensorFlow": "tensorflow",
}
IMPORT = "import numpy, time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"


def build_for_tvm(bench: Bench) -> Path:
    options = ["--cxxflags", "--ldflags", "--libs"]
    flags = shlex.split(bench.run(bench.peers_python, "-m", "tvm_ffi.config", *options))
    plugin = bench.scratch / "tvm_twice.so"
    bench.run("g++", "-O2", "-shared", "-fPIC", HERE / "tvm_twice.cc", "-o", plugin, *flags)
    return plugin


def measure_calls(bench: Bench) -> None:
    plugins = {
        "OpForge": bench.build_plugin(TWICE),
        "TVM FFI": build_for_tvm(bench),
    }
    command = [bench.peers_python, str(HERE / "python_calls.py")]
    with contextlib.ExitStack() as stack:
        workers = {
            name: stack.enter_context(bench.worker(*command, module, plugins.get(name, "")))
            for name, module in FRAMEWORKS.items()
        }

        def time(request: str, *peers: str) -> dict[str, float]:
            names = ["OpForge", *peers]
            return bench.best({n: functools.partial(workers[n], request) for n in names}, rounds=25)

        runs = time("run", "PyTorch", "ONNX Runtime", "JAX", "TensorFlow")
        for title, us in {
            "Call on 2 elements": time("call", "TVM FFI", "PyTorch", "JAX", "TensorFlow"),
            "The same, looked up as lib.op": time("method", "TVM FFI"),
        }.items():
            met = us["OpForge"] <= 0.6 * us["TVM FFI"]
            bench.record(title, "µs", us, "0.6 of TVM FFI's", met)
        met = runs["OpForge"] < runs["PyTorch"]
        bench.record("Run of a one-node graph", "µs", runs, "faster than TorchScript", met)


def measure_import(bench: Bench) -> None:
    # With bytecode, as pip leaves a package. The first round writes it.
    env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bench.scratch / "bytecode")}

    def milliseconds(module: str) -> float:
        return 1e3 * float(bench.run(bench.peers_python, "-c", IMPORT.format(module), env=env))

    names = ["OpForge", "ONNX Runtime"]  # The others take seconds, as TVM FFI imports PyTorch.
    ms = bench.best({name: functools.partial(milliseconds, FRAMEWORKS[name]) for name in names})
    bench.record("Import, after NumPy's", "ms", ms, "under 10", ms["OpForge"] < 10)


def measure_editing(bench: Bench) -> None:
    with bench.worker(sys.executable, HERE / "python_editing.py", bench.scratch) as ask:

        def row(name: str, unit: str, request: str, limit: float, rounds: int) -> None:
            value = bench.best({"OpForge": lambda: ask(request)}, rounds)
            bench.record(name, unit, value, f"at most {limit}", value["OpForge"] <= limit)

        row("From the first edit to its result", "s", "edit", 1, 1)
        turns = {"OpForge": "edit", "-O2 for one CPU level": "plain_edit"}
        seconds = bench.best({who: functools.partial(ask, turn) for who, turn in turns.items()}, 12)
        met = seconds["OpForge"] <= 1.4 * seconds["-O2 for one CPU level"]
        name = "From a later edit to its result"
        bench.record(name, "s", seconds, "1.4 times a plain build", met, yardstick=True)
        row("opforge.load from the cache, and a call", "ms", "hit", 20, 10)
        row("Growth over a million calls", "MiB", "calls", 10, 1)
        row("Growth over a thousand reloads", "MiB", "reloads", 200, 1)


def measure(bench: Bench) -> None:
    measure_calls(bench)
    measure_import(bench)
    measure_editing(bench)
