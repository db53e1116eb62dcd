"""Runs Twice in PyTorch or JAX, as a plugin's op and as the framework's own.

Its arguments are the framework, the plugin and the native library. A request is "WHOSE CASE NODES
ELEMENTS", and the answer is the seconds for one run.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import opforge
from turns import take_turn

Run = Callable[[], Any]


@functools.cache
def torch_op(path: str, is_native: bool) -> Any:
    import torch

    torch.set_num_threads(1)
    if is_native:
        torch.ops.load_library(path)
        torch.library.register_fake("native::twice_to_trace", lambda x: torch.empty_like(x))
        return torch.ops.native.twice.default
    library = opforge.torch.load(path)
    opforge.register_gradient("Twice")(lambda op, grad: library.twice(grad))
    return library.twice


def in_torch(path: str, is_native: bool, case: str, nodes: int, elements: int) -> Run:
    import torch

    x = torch.full([elements], 1.5, requires_grad=case == "recording")
    twice = torch_op(path, is_native)
    if case == "compiled":
        twice = torch.ops.native.twice_to_trace.default if is_native else twice
        chain = torch.compile(lambda y: functools.reduce(lambda z, _: twice(z), range(nodes), y))
        return functools.partial(chain, x)
    run = functools.partial(twice, x)
    if x.requires_grad:
        assert torch.autograd.grad(run().sum(), x)[0].tolist() == [2] * elements
    return run


@functools.cache
def jax_op(path: str, is_native: bool) -> Any:
    import jax

    if not is_native:
        return opforge.jax.load(path).twice
    jax.ffi.register_ffi_target("twice", jax.ffi.pycapsule(ctypes.CDLL(path).NativeTwice))
    return lambda x: jax.ffi.ffi_call("twice", jax.ShapeDtypeStruct(x.shape, x.dtype))(x)


def in_jax(path: str, is_native: bool, case: str, nodes: int, elements: int) -> Run:
    import jax

    twice, x = jax_op(path, is_native), jax.numpy.full(elements, 1.5, "float32")
    chain = jax.jit(lambda y: functools.reduce(lambda z, _: twice(z), range(nodes), y))
    return lambda: chain(x).block_until_ready()


@functools.cache
def prepare(framework: str, path: str, is_native: bool, case: str, nodes: int, size: int) -> Run:
    run = {"PyTorch": in_torch, "JAX": in_jax}[framework](path, is_native, case, nodes, size)
    assert run()[-1].item() == (1.5 * 2.0**nodes if nodes < 127 else float("inf"))
    return run


if __name__ == "__main__":
    framework, plugin, native = sys.argv[1:]
    for whose, case, nodes, size in map(str.split, sys.stdin):
        is_native = whose == "native"
        path = native if is_native else plugin
        run = prepare(framework, path, is_native, case, int(nodes), int(size))
        print(take_turn(run, repeats=1 if int(nodes) * int(size) > 100 else 100), flush=True)
