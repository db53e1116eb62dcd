"""The conformance suite's way into ONNX Runtime: a model of one node for each use of an op."""

import ctypes
import threading

import ml_dtypes
import numpy as np
import onnxruntime
import opforge.onnxruntime
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as native
from opforge._bridge import Op
from opforge.onnxruntime._node import element_type


def type_name(array):
    return "string" if array.dtype == object else array.dtype.name


def run(session, feeds, output_types):
    """ONNX Runtime's Python has strings only as text, and narrow floats only in an OrtValue."""
    if not any(hasattr(ml_dtypes, name) for name in output_types):
        decode, encode = np.frompyfunc(bytes.decode, 1, 1), np.frompyfunc(str.encode, 1, 1)
        feeds = {name: decode(x) if x.dtype == object else x for name, x in feeds.items()}
        return [encode(y) if y.dtype == object else y for y in session.run(None, feeds)]
    ((name, x),) = feeds.items()
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type
    bits = x.view(f"uint{8 * x.itemsize}")
    (y,) = session.run_with_ort_values(None, {name: wrap(bits, element_type(x.dtype))})
    content = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
    return [np.frombuffer(content, output_types[0]).reshape(y.shape())]


class Adapter:
    error = (native.Fail, native.InvalidArgument)
    lacks = frozenset({"complex64", "complex128", "list(tensor)", "gradients"})
    seed = staticmethod(opforge.set_seed)

    def __init__(self, plugin):
        self._options = onnxruntime.SessionOptions()
        self._options.log_severity_level = 4
        opforge.onnxruntime.register(self._options, plugin)
        self._sessions = {}
        self._lock = threading.Lock()

    def call(self, op, inputs, attrs, result_shapes=None):
        arguments = [x if isinstance(x, list) else [] if x is None else [x] for x in inputs]
        arrays = [array for argument in arguments for array in argument]
        feeds = {f"x{index}": array for index, array in enumerate(arrays)}
        given = iter(feeds)
        names = [
            name
            for value, argument in zip(inputs, arguments, strict=True)
            for name in ([""] if value is None else [next(given) for _ in argument])
        ]
        try:
            output_types = (
                Op.find(op).use(map(len, arguments), map(type_name, arrays), attrs).output_types
            )
        except opforge.Error:
            output_types = ["float32"]  # The refusal that is tested must be the bridge's.
        outputs = {f"y{index}": dtype for index, dtype in enumerate(output_types)}

        declare = helper.make_tensor_value_info
        graph = helper.make_graph(
            [opforge.onnxruntime.make_node(op, names, list(outputs), **attrs)],
            "conformance",
            [
                declare(name, element_type(type_name(x)), [None] * x.ndim)
                for name, x in feeds.items()
            ],
            [declare(name, element_type(dtype), None) for name, dtype in outputs.items()],
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("opforge", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        with self._lock:
            if model not in self._sessions:
                self._sessions[model] = onnxruntime.InferenceSession(model, self._options)
        return run(self._sessions[model], feeds, output_types)
