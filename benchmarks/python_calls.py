"""A worker for suites/python.py: FRAMEWORK PLUGIN. It times statements that double two floats.

OpForge and TVM FFI run a custom op on a NumPy array. OpForge gives a NumPy array back, and TVM FFI
a tensor of its own, whose conversion is not timed. The others add the input to itself with a
built-in op, which costs no more than a custom one would. PyTorch and JAX take and give their own
arrays, so they pay for no conversion.
"""

import sys
import timeit
import warnings
from importlib import import_module
from typing import Any

import numpy as np

X = np.array([3, 2], np.float32)

# The statement for each request, and the names that the statements use.
Contestant = tuple[dict[str, str], dict[str, Any]]


def opforge(plugin: str) -> Contestant:
    package = import_module("opforge")
    lib = package.load_op_library(plugin)
    with package.Graph():
        a = package.placeholder(np.float32, [2])
        names = {"f": lib.twice, "lib": lib, "a": a, "b": lib.twice(a), "s": package.Session()}
    return {"call": "y = f(x)", "method": "y = lib.twice(x)", "run": "y = s.run(b, {a: x})"}, names


def tvm_ffi(plugin: str) -> Contestant:
    lib = import_module("tvm_ffi").load_module(plugin)
    return {"call": "y = f(x)", "method": "y = lib.twice(x)"}, {"f": lib.twice, "lib": lib}


def torch(_: str) -> Contestant:
    package = import_module("torch")
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated.
        script = package.jit.CompilationUnit("def twice(x):\n    return x + x\n").twice
    names = {"f": package.add, "script": script, "x": package.from_numpy(X)}
    return {"call": "y = f(x, x)", "run": "y = script(x)"}, names


def onnxruntime(_: str) -> Contestant:
    package = import_module("onnxruntime")
    package.disable_telemetry_events()
    model = import_module("onnx.parser").parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) { y = Add(x, x) }'
    )
    session = package.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return {"run": "y, = s.run(['y'], {'x': x})"}, {"s": session}


def jax(_: str) -> Contestant:
    package = import_module("jax")
    names = {"f": package.lax.add, "jitted": package.jit(lambda x: x + x)}
    statements = {
        "call": "y = f(x, x).block_until_ready()",
        "run": "y = jitted(x).block_until_ready()",
    }
    return statements, {**names, "x": package.device_put(X)}


def tensorflow(_: str) -> Contestant:
    package = import_module("tensorflow")
    with package.Graph().as_default():
        a = package.compat.v1.placeholder(np.float32, [2])
        names = {"f": package.raw_ops.AddV2, "a": a, "b": a + a, "s": package.compat.v1.Session()}
    statements = {"call": "y = f(x=t, y=t)", "run": "y = s.run(b, {a: x})"}
    return statements, {**names, "t": package.constant(X)}


def main() -> None:
    statements, names = globals()[sys.argv[1]](sys.argv[2])
    names = {"x": X, **names}
    for request in sys.stdin:
        statement = statements[request.strip()]
        scope = dict(names)
        exec(statement, scope)
        convert = np.from_dlpack if sys.argv[1] == "tvm_ffi" else np.asarray
        assert convert(scope["y"]).tolist() == [6, 4]
        timer = timeit.Timer(statement, globals=names)
        count = max(10, int(0.002 / (timer.timeit(50) / 50)))
        print(1e6 * min(timer.repeat(5, count)) / count, flush=True)


if __name__ == "__main__":
    main()
