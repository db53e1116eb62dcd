"""A random op is two operators. The one that users call draws a seed from PyTorch's generator, and
passes it to the other, whose result depends on its arguments alone.

PyTorch then treats the op as it does dropout: `torch.manual_seed` repeats it, a checkpoint draws
the same seed again, and the backward pass reads the seed as a saved tensor.
"""

from collections.abc import Callable
from typing import Any

import torch


def seeding(seeded: Any, num_inputs: int) -> Callable[..., Any]:
    """The kernel of the outer operator. The dispatcher leaves out defaults at the end."""

    def draw_and_call(*args: Any) -> Any:
        seed = torch.randint(-(2**31), 2**31 - 1, (2,), dtype=torch.int32, device="cpu")
        inputs = [*args[:num_inputs], *[None] * (num_inputs - len(args))]
        return seeded(*inputs, seed, *args[num_inputs:])

    return draw_and_call
