"""Converts a model that keras_models.py has written to ONNX, for a batch of one.

It takes the model's path, less its suffix, and fails unless ONNX Runtime loads the result.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tensorflow as tf
import tf2onnx


def convert_erfc(graph: Any, node: Any, name: str, _arguments: Any) -> None:
    """Keras writes GELU with Erfc, which tf2onnx lacks."""
    one = graph.make_const(f"{name}/one", np.array(1, np.float32))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])


def main(path: str) -> None:
    tf2onnx.convert.from_graph_def(
        tf.compat.v1.GraphDef.FromString(Path(f"{path}.pb").read_bytes()),
        input_names=["x:0"],
        output_names=["Identity:0"],
        shape_override={"x:0": list(np.load(f"{path}.x.npy").shape)},
        opset=18,
        custom_op_handlers={"Erfc": (convert_erfc, [])},
        output_path=f"{path}.onnx",
    )
    onnxruntime.InferenceSession(f"{path}.onnx", providers=["CPUExecutionProvider"])


if __name__ == "__main__":
    main(sys.argv[1])
