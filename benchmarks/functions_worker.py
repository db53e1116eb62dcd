"""Measures functions for suites/functions.py. Its arguments are THREADS PLUGIN FOLDER.

A request is the name of a function here and its arguments, with ";" between them. Each contestant's
gradients are checked before it is timed.
"""

import ctypes
import functools
import itertools
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import opforge
import opforge.torch
import torch
from harness import ROOT
from torch.nn import functional
from turns import take_turn

COLUMNS = 2816
BETAS = itertools.count(2)


def focal_loss(logits: Any, targets: Any) -> Any:
    p = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    hit = p * targets + (1 - p) * (1 - targets)
    return (0.25 * targets + 0.75 * (1 - targets)) * (1 - hit) ** 2 * entropy


EAGER: dict[str, Callable[..., Any]] = {
    "swish": functional.silu,
    "gelu": functional.gelu,
    "focal_loss": focal_loss,
    "rms_norm": lambda x, weight: x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6) * weight,
    "silu_and_mul": lambda x: functional.silu(x[:, : COLUMNS // 2]) * x[:, COLUMNS // 2 :],
}


def variable(*shape: int) -> Any:
    return torch.randn(shape, requires_grad=True)


@functools.cache
def training_step(contestant: str, name: str, rows: int) -> Callable[[], Any]:
    torch.manual_seed(1)
    others = {"focal_loss": [torch.rand(rows, COLUMNS).round()], "rms_norm": [variable(COLUMNS)]}
    inputs = [variable(rows, COLUMNS), *others.get(name, [])]
    arriving = torch.randn_like(EAGER[name](*inputs))
    wanted = [x for x in inputs if x.requires_grad]

    def step(function: Callable[..., Any]) -> Any:
        return torch.autograd.grad(function(*inputs), wanted, arriving)

    function = EAGER[name]
    if contestant == "OpForge":
        function = getattr(opforge.torch.load(sys.argv[2]), name)
    elif contestant == "torch.compile":
        function = torch.compile(function, dynamic=False)
    torch.testing.assert_close(step(function), step(EAGER[name]), rtol=1e-4, atol=1e-3)
    return functools.partial(step, function)


def train(contestant: str, name: str, rows: str) -> float:
    """The seconds for a forward and a backward pass."""
    return take_turn(training_step(contestant, name, int(rows)), repeats=5)


@functools.cache
def backward_passes(name: str) -> dict[str, Callable[[], Any]]:
    torch.manual_seed(1)
    lib, corners = opforge.torch.load(sys.argv[2]), 30 * torch.rand(128, 2)
    boxes = torch.cat([corners, corners + 20 * torch.rand(128, 2)], 1)
    features = variable(256, 50, 50) if name == "planar" else variable(50, 50, 256)
    pooled = getattr(lib, name)(features, boxes)
    arriving, by_hand = torch.randn_like(pooled), getattr(lib, f"{name}_by_hand")
    passes: dict[str, Callable[[], Any]] = {
        "OpForge": lambda: torch.autograd.grad(pooled, features, arriving, retain_graph=True)[0],
        "By hand": lambda: by_hand(features.detach(), boxes, arriving),
    }
    torch.testing.assert_close(*(run() for run in passes.values()), rtol=1e-3, atol=1e-3)
    return passes


def pool(contestant: str, name: str) -> float:
    """The seconds for the backward pass of RoIAlign."""
    return take_turn(backward_passes(name)[contestant], repeats=1)


def edit(contestant: str) -> float:
    """The seconds from a new formula to its value and gradient."""
    beta, x = next(BETAS), variable(128, COLUMNS)
    start = time.perf_counter()
    if contestant == "OpForge":
        source, original = Path(sys.argv[3], "swish.cc"), (ROOT / "user_ops/swish.cc").read_text()
        source.write_text(original.replace("sigmoid(beta", f"sigmoid({beta} * beta"))
        function = opforge.torch.load(opforge.load([source], prefix="Edited")).swish
    else:
        function = torch.compile(eval(f"lambda x: x * torch.sigmoid({beta} * x)"), dynamic=False)
    (gradient,) = torch.autograd.grad(function(x).sum(), x)
    seconds = time.perf_counter() - start
    torch.testing.assert_close(gradient, *torch.autograd.grad((x * (beta * x).sigmoid()).sum(), x))
    return seconds


def resident(field: str) -> int:
    return 1024 * int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0])


def extra_bytes(rows: str) -> float:
    """How far the gradient of RMS norm raises the peak of resident memory, beyond its results."""
    lib, x = opforge.load_op_library(sys.argv[2]), np.ones((int(rows), COLUMNS), np.float32)
    lib.rms_norm_grad(x[:1], x[0], x[:1])  # This brings the code in.
    before = resident("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")
    (grad_x,), (grad_weight,) = lib.rms_norm_grad(x, x[0], x)
    return float(resident("VmHWM") - before - grad_x.nbytes - grad_weight.nbytes)


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[1]))
    # Compiled code calls the vector library Sleef, which conda's PyTorch does not link it to.
    ctypes.CDLL(f"{torch.__path__[0]}/lib/libtorch_cpu.so", ctypes.RTLD_GLOBAL)
    for request in sys.stdin:
        name, *arguments = request.strip().split(";")
        print(globals()[name](*arguments), flush=True)
