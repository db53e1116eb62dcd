"""The seeds of random ops."""

import operator

from opforge import _core, errors


def set_seed(seed: int | None) -> None:
    """Makes the random ops that follow repeatable, in calls, in graphs and in ONNX Runtime.

    With None, each call draws its seed from the system again. PyTorch, JAX and TensorFlow give
    seeds from their own generators, so this does not affect them.
    """
    if seed is None:
        _core.forget_seed()
    elif hasattr(seed, "__index__"):
        _core.set_seed(operator.index(seed) % 2**64)
    else:
        raise errors.ArgumentTypeError(f"A seed is an int or None, but got {seed!r}.")
