"""A random op is two operators: an outer one that users call, and an inner, seeded one.

The outer operator draws a seed from PyTorch's generator and passes it to the inner operator, whose
result depends only on its arguments.

PyTorch then treats the op as it does dropout: `torch.manual_seed` repeats it, a checkpoint draws
the same seed again, and the backward pass reads the seed as a saved tensor.
"""

from collections.abc import Callable
from typing import Any

import torch


def seeding(seeded: Any, num_inputs: int) -> Callable[..., Any]:
    """Returns the outer operator's kernel. The dispatcher omits trailing default arguments."""

    def draw_and_call(*args: Any) -> Any:
        seed = torch.randint(-(2**31), 2**31 - 1, (2,), dtype=torch.int32, device="cpu")
        inputs = [*args[:num_inputs], *[None] * (num_inputs - len(args))]
        return seeded(*inputs, seed, *args[num_inputs:])

    return draw_and_call
