"""Writes one token to a cache with examples/llm/write_cache.cc, from NumPy, PyTorch or JAX.

Its argument is the plugin. A request is "CALLER;MEBIBYTES", and the answer is the seconds for one
write.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import opforge
from turns import take_turn

PAGE = (4, 16, 64)  # 16 KiB of floats.


def in_torch(plugin: str, arrays: list[Any], compiled: bool) -> Callable[[], Any]:
    import torch

    op = opforge.torch.load(plugin).write_cache
    write = torch.compile(lambda *tensors: op(*tensors), dynamic=False) if compiled else op
    return functools.partial(write, *map(torch.from_numpy, arrays))


def in_jax(plugin: str, arrays: list[Any]) -> Callable[[], Any]:
    import jax

    write = jax.jit(opforge.jax.load(plugin).write_cache, donate_argnums=0)
    cache, *others = map(jax.numpy.array, arrays)

    def run() -> None:
        nonlocal cache
        cache = write(cache, *others).block_until_ready()

    return run


@functools.cache
def prepare(plugin: str, caller: str, mebibytes: int) -> Callable[[], Any]:
    cache = np.ones((64 * mebibytes, *PAGE), np.float32)
    arrays = [cache, np.zeros((1, PAGE[0], PAGE[2]), np.float32), np.array([17], np.int32)]
    if caller == "NumPy":
        return functools.partial(opforge.load_op_library(plugin).write_cache, *arrays)
    if caller == "JAX, donated":
        return in_jax(plugin, arrays)
    return in_torch(plugin, arrays, compiled=caller == "PyTorch, compiled")


if __name__ == "__main__":
    for line in sys.stdin:
        caller, size = line.split(";")
        print(take_turn(prepare(sys.argv[1], caller, int(size)), 20), flush=True)
