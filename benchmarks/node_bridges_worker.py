"""Runs chains of Twice in one framework, as a plugin's op and as the framework's own.

Its arguments are the framework, the plugin and the native library. A request is "WHOSE NODES
ELEMENTS", and the answer is the seconds for one run.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turns import take_turn

Vector = NDArray[np.float32]
Run = Callable[[], Any]


@functools.cache
def result_memory(elements: int) -> Vector:
    """For both contestants: two sessions' own arenas can differ in speed by a tenth."""
    return np.empty(elements, np.float32)


def in_onnxruntime(path: str, is_native: bool, nodes: int, x: Vector) -> Run:
    import onnx.parser
    import onnxruntime
    import opforge.onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if is_native:
        options.register_custom_ops_library(path)
    else:
        opforge.onnxruntime.register(options, path)
    domain = "native" if is_native else "opforge"
    chain = " ".join(f"x{i + 1} = {domain}.Twice(x{i})" for i in range(nodes))
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 13, "{domain}": 1]>
        chain (float[{x.size}] x0) => (float[{x.size}] x{nodes}) {{ {chain} }}
    """)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    y, binding = result_memory(x.size), session.io_binding()
    binding.bind_cpu_input("x0", x)
    binding.bind_ortvalue_output(f"x{nodes}", onnxruntime.OrtValue.ortvalue_from_numpy(y))
    y.fill(0)

    def run() -> Vector:
        session.run_with_iobinding(binding)
        return y

    return run


def in_tensorflow(path: str, is_native: bool, nodes: int, x: Vector, executor: str = "") -> Run:
    import opforge.tensorflow
    import tensorflow as tf

    if is_native:
        twice = tf.load_op_library(path).native_twice
    else:
        twice = opforge.tensorflow.load(path).twice
    tensor = tf.constant(x)
    chain = tf.function(
        lambda y: functools.reduce(lambda z, _: twice(z), range(nodes), y), autograph=False
    ).get_concrete_function(tensor)

    def run() -> Any:
        with tf.experimental.function_executor_type(executor):
            return chain(tensor)

    return run


FRAMEWORKS: dict[str, Callable[[str, bool, int, Vector], Run]] = {
    "ONNX Runtime": in_onnxruntime,
    "TensorFlow": in_tensorflow,
    "TensorFlow's single-threaded executor": functools.partial(
        in_tensorflow, executor="SINGLE_THREADED_EXECUTOR"
    ),
}


@functools.cache
def vector(elements: int) -> Vector:
    return np.full(elements, 1.5, np.float32)


@functools.cache
def prepare(framework: str, path: str, is_native: bool, nodes: int, elements: int) -> Run:
    run = FRAMEWORKS[framework](path, is_native, nodes, vector(elements))
    expected = 1.5 * 2.0**nodes if nodes < 127 else np.inf
    np.testing.assert_array_equal(np.asarray(run())[[0, -1]], [expected] * 2)
    return run


if __name__ == "__main__":
    framework, plugin, native = sys.argv[1:]
    for whose, nodes, elements in map(str.split, sys.stdin):
        is_native = whose == "native"
        path = native if is_native else plugin
        run = prepare(framework, path, is_native, int(nodes), int(elements))
        print(take_turn(run, repeats=1), flush=True)
