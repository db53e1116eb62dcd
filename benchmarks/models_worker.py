"""Runs the models that keras_models.py has written to a folder, in one framework.

To "error PATH" it answers with how far its result is from Keras's, as a share of the largest
element, and to "time PATH" with the seconds for one run. PATH is a model's, less its suffix.

With PATH as a third argument it runs that model once, and prints the time of the result and its own
peak memory in MiB.
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Model = Callable[[Any], Any]


def with_opforge(path: str, threads: int) -> Model:
    import opforge

    session = opforge.Session(opforge.load_graph(f"{path}.pb"), num_threads=threads)
    return lambda x: session.run("Identity:0", {"x:0": x})


def with_tensorflow(path: str, threads: int) -> Model:
    """A session's callable on the frozen graph, which takes less time than Keras's predict."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        tf.import_graph_def(tf.GraphDef.FromString(Path(f"{path}.pb").read_bytes()), name="")
        run: Model = tf.Session().make_callable("Identity:0", ["x:0"])
    return run


def with_saved_model(path: str, threads: int) -> Model:
    import tensorflow as tf

    model = tf.saved_model.load(path)
    return lambda x: model.serve(x).numpy()


def with_onnxruntime(path: str, threads: int) -> Model:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(f"{path}.onnx", options, ["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x:0": x})[0]


FRAMEWORKS = {
    "OpForge": with_opforge,
    "TensorFlow": with_tensorflow,
    "ONNX Runtime": with_onnxruntime,
}
# TensorFlow may start sooner, or in less memory, from a SavedModel.
STARTERS = {**FRAMEWORKS, "TensorFlow, SavedModel": with_saved_model}


def serve(load: Callable[[str], Model]) -> None:
    from turns import take_turn

    load = functools.lru_cache(maxsize=1)(load)
    for line in sys.stdin:
        request, path = line.rstrip("\n").split(" ", 1)
        run = functools.partial(load(path), np.load(f"{path}.x.npy"))
        if request == "time":
            print(take_turn(run, 1), flush=True)
        else:
            expected = np.load(f"{path}.y.npy")
            print(np.abs(run() - expected).max() / np.abs(expected).max(), flush=True)


def run_once(load: Callable[[str], Model], path: str) -> None:
    load(path)(np.load(f"{path}.x.npy"))
    now, status = time.time(), Path("/proc/self/status").read_text()
    print(now, int(status.split("VmHWM:")[1].split()[0]) / 1024)


if __name__ == "__main__":
    loader = functools.partial(STARTERS[sys.argv[1]], threads=int(sys.argv[2]))
    if len(sys.argv) > 3:
        run_once(loader, sys.argv[3])
    else:
        serve(loader)
