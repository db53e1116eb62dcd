"""Runs RmsNorm on 1,000 rows: under `vmap`, directly, and by turns with PyTorch's own threads.

Its argument is the plugin. A request is the name of a case, and the answer is the seconds for one
run.
"""

import sys
from collections.abc import Callable
from typing import Any

import jax
import opforge.jax
import opforge.torch
import torch
from turns import take_turn


def cases(plugin: str) -> dict[str, Callable[[], Any]]:
    torch.set_num_threads(2)
    x, weight, square = torch.randn(1000, 1024), torch.randn(1024), torch.randn(192, 192)
    in_torch, in_jax = (bridge.load(plugin).rms_norm for bridge in (opforge.torch, opforge.jax))
    mapped, empty = (torch.vmap(f, (0, None)) for f in (in_torch, lambda x, _: x))
    arrays = jax.numpy.array(x), jax.numpy.array(weight)
    jitted, jitted_map = jax.jit(in_jax), jax.jit(jax.vmap(in_jax, (0, None)))
    return {
        "PyTorch vmap": lambda: mapped(x, weight),
        "an empty vmap": lambda: empty(x, weight),
        "PyTorch direct": lambda: in_torch(x, weight),
        "JAX vmap": lambda: jitted_map(*arrays).block_until_ready(),
        "JAX direct": lambda: jitted(*arrays).block_until_ready(),
        "op alone": lambda: in_torch(x[:256], weight),
        "mm alone": lambda: square @ square,
        "alternating": lambda: (in_torch(x[:256], weight), square @ square),
    }


if __name__ == "__main__":
    runs = cases(sys.argv[1])
    for line in sys.stdin:
        print(take_turn(runs[line.strip()], 20), flush=True)
