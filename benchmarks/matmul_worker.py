"""Multiplies float32 matrices in one framework. A request is their side, and the answer seconds."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turns import take_turn

Matrix = NDArray[np.float32]
Multiply = Callable[[], Any]


def with_opforge(a: Matrix, b: Matrix, threads: int) -> Multiply:
    from opforge import ops

    return lambda: ops.mat_mul(a, b)


def with_numpy(a: Matrix, b: Matrix, threads: int) -> Multiply:
    return lambda: a @ b


def with_torch(a: Matrix, b: Matrix, threads: int) -> Multiply:
    import torch

    torch.set_num_threads(threads)
    x, y = torch.tensor(a), torch.tensor(b)
    return lambda: torch.mm(x, y)


def with_tensorflow(a: Matrix, b: Matrix, threads: int) -> Multiply:
    import tensorflow as tf

    x, y = tf.constant(a), tf.constant(b)
    return lambda: tf.raw_ops.MatMul(a=x, b=y)


def with_onnxruntime(a: Matrix, b: Matrix, threads: int) -> Multiply:
    import onnx.parser
    import onnxruntime

    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        product (float[N, N] a, float[N, N] b) => (float[N, N] c) { c = MatMul(a, b) }
    """)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"a": a, "b": b})[0]


FRAMEWORKS = {
    "OpForge": with_opforge,
    "TensorFlow": with_tensorflow,
    "PyTorch": with_torch,
    "ONNX Runtime": with_onnxruntime,
    "NumPy": with_numpy,
}

if __name__ == "__main__":
    for side in map(int, sys.stdin):
        a, b = np.random.default_rng(1).random((2, side, side), np.float32)
        multiply = FRAMEWORKS[sys.argv[1]](a, b, int(sys.argv[2]))
        np.testing.assert_allclose(np.asarray(multiply())[-1], (a[-1] * b.T).sum(1), rtol=1e-4)
        print(take_turn(multiply, repeats=max(1, 4096 // side - 3)), flush=True)
