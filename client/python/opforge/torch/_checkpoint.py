"""Refusing to run a stateful op again, as `torch.utils.checkpoint` does in a backward pass."""

import sys
import traceback

import torch

from opforge import errors
from opforge._bridge import Op


def refuse_recomputation(op: Op) -> None:
    """A checkpoint restores PyTorch's random state first, but it cannot restore a kernel's."""
    if torch._C._current_graph_task_id() == -1:
        return
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__")
        if module == "torch.autograd.graph":
            return  # The op is a step of a gradient.
        if module == "torch.utils.checkpoint":
            raise errors.FailedPreconditionError(
                f"{op.name} is stateful, so torch.utils.checkpoint cannot run it again: the "
                "gradient would belong to a second result. Call the op outside the checkpointed "
                "function, and pass its result in."
            )
