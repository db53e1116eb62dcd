"""Models frozen from Keras, on one input: their speed, and the cost of a first result."""

import os
import sys
import time
from pathlib import Path

from harness import DIST, ROOT, Bench
from models_worker import FRAMEWORKS
from turns import Ask, best_seconds, contestants, thread_limits

WORKER = ROOT / "benchmarks" / "models_worker.py"
MODELS = ("ResNet50", "MobileNetV2", "EfficientNetB0", "U-Net", "Encoder")


def convert(bench: Bench, model: Path) -> bool:
    """Returns whether tf2onnx made an ONNX model of the frozen graph."""
    env = {"PYTHONPATH": os.environ["ONNX_CONVERTER_PATH"]}
    try:
        bench.run(bench.peers_python, ROOT / "benchmarks" / "to_onnx.py", model, env=env)
    except RuntimeError as failure:
        print(f"{model.name} does not convert to ONNX: {str(failure).splitlines()[-1]}")
        return False
    return True


def measure_run(bench: Bench, workers: dict[str, Ask], model: Path, threads: int) -> None:
    errors = {name: ask(f"error {model}") for name, ask in workers.items()}
    if not max(errors.values()) <= 1e-4:
        raise RuntimeError(f"the frameworks do not agree with Keras on {model.name}: {errors}")
    ms = {name: 1e3 * best for name, best in best_seconds(bench, workers, f"time {model}").items()}
    met = ms["OpForge"] <= ms["TensorFlow"]
    bench.record(f"{model.name}, threads: {threads}", "ms", ms, "as fast as TensorFlow", met)


def measure_start(bench: Bench, model: Path, names: list[str]) -> None:
    seconds: dict[str, float] = {}
    peaks: dict[str, float] = {}
    rivals = ["TensorFlow", "TensorFlow, SavedModel"]
    for name in [*names, rivals[1]] * 3:
        python = sys.executable if name == "OpForge" else bench.peers_python
        start = time.time()
        printed = bench.run(python, WORKER, name, 2, model, env=thread_limits(2))
        end, peak = map(float, printed.split())
        seconds[name] = min(seconds.get(name, end - start), end - start)
        peaks[name] = min(peaks.get(name, peak), peak)
    met = seconds["OpForge"] <= min(seconds[name] for name in rivals) / 5
    name = f"From process start to {model.name}'s first result"
    bench.record(name, "s", seconds, "a fifth of TensorFlow's", met)
    met = peaks["OpForge"] <= min(peaks[name] for name in rivals) / 2
    bench.record("The peak memory of that", "MiB", peaks, "half of TensorFlow's", met)


def measure(bench: Bench) -> None:
    bench.run(bench.peers_python, ROOT / "benchmarks" / "keras_models.py", bench.scratch, *MODELS)
    runners = {
        model: [name for name in FRAMEWORKS if name != "ONNX Runtime" or convert(bench, model)]
        for model in (bench.scratch / name for name in MODELS)
    }
    for threads in (1, 2):
        with contestants(bench, WORKER, FRAMEWORKS, threads) as workers:
            for model, names in runners.items():
                measure_run(bench, {name: workers[name] for name in names}, model, threads)
    measure_start(bench, *next(iter(runners.items())))
    size = (DIST / "lib" / "libopforge.so").stat().st_size / 2**20
    bench.record("libopforge.so", "MiB", {"OpForge": size}, "under 6", size < 6)
