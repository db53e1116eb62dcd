"""Times kernels for suites/kernels.py. Its arguments are THREADS PLUGIN EXTENSION.

A request is "CONTESTANT;KERNEL;DTYPE;SHAPE", and the answer is the seconds for one call. Each
contestant takes its own kind of array and allocates its result, which is checked first.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import opforge
import opforge.torch
import torch
from torch.nn import functional
from turns import take_turn

Kernel = Callable[..., Any]

EAGER: dict[str, Kernel] = {
    "twice": lambda x: 2 * x,
    "swish": functional.silu,
    "gelu": functional.gelu,
    "row_softmax": lambda x: x.softmax(-1),
    "rms_norm": lambda x, weight: functional.rms_norm(x, weight.shape, weight, 1e-6),
    "silu_and_mul": lambda x: functional.silu(x[:, : x.shape[1] // 2]) * x[:, x.shape[1] // 2 :],
}


def find(contestant: str, name: str) -> Kernel:
    ways: dict[str, Callable[[], Kernel]] = {
        "OpForge": lambda: getattr(opforge.load_op_library(sys.argv[2]), name),
        "OpForge in PyTorch": lambda: getattr(opforge.torch.load(sys.argv[2]), name),
        "NumPy": lambda: EAGER[name],
        "PyTorch": lambda: EAGER[name],
        "torch.compile": lambda: torch.compile(EAGER[name], dynamic=False),
        "at::vec": lambda: getattr(torch.ops.by_hand, name).default,
    }
    return ways[contestant]()


@functools.cache
def prepare(contestant: str, name: str, dtype: str, shape: str) -> Callable[[], Any]:
    torch.manual_seed(1)
    x = torch.randn([int(size) for size in shape.split(",")]).to(getattr(torch, dtype))
    tensors = [x, x[0].clone()] if name == "rms_norm" else [x]
    expected = EAGER[name](*(tensor.double() for tensor in tensors)).numpy()
    if contestant in ("OpForge", "NumPy"):
        kind = ml_dtypes.bfloat16 if dtype == "bfloat16" else np.float32
        tensors = [tensor.float().numpy().astype(kind) for tensor in tensors]
    call = functools.partial(find(contestant, name), *tensors)
    result = call()
    values = result.double().numpy() if torch.is_tensor(result) else result.astype(float)
    tolerance = 2e-2 if dtype == "bfloat16" else 2e-5
    np.testing.assert_allclose(values, expected, tolerance, tolerance * abs(expected).mean())
    return call


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[1]))
    # Compiled code calls the vector library Sleef, which conda's PyTorch does not link it to.
    ctypes.CDLL(f"{torch.__path__[0]}/lib/libtorch_cpu.so", ctypes.RTLD_GLOBAL)
    torch.ops.load_library(sys.argv[3])
    for request in sys.stdin:
        print(take_turn(prepare(*request.strip().split(";")), repeats=5), flush=True)
