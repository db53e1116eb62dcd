"""Keeping PyTorch from repeating the calls of a stateful op."""

import sys
import traceback
from collections.abc import Callable
from typing import Any

from opforge._bridge import Op
from opforge._bridge.gradient import repeated_call
from opforge.torch import _private
from torch.fx import traceback as fx_traceback
from torch.utils.checkpoint import CheckpointPolicy


def saving_results(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps an autograd kernel, so that a compiled checkpoint saves its results."""

    def run(*args: Any) -> Any:
        if not fx_traceback.has_preserved_node_meta():
            return kernel(*args)
        result, nodes = _private.with_traced_nodes(lambda: kernel(*args))
        for node in nodes:
            if "recompute" in node.meta:
                node.meta["recompute"] = CheckpointPolicy.MUST_SAVE
        return result

    return run


def refuse_recomputation(op: Op) -> None:
    """Refuses to rerun the op in an eager checkpoint, which cannot restore a kernel's state."""
    if not _private.is_in_backward_pass():
        return
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__")
        if module == "torch.autograd.graph":
            return  # The op is a step of a gradient.
        if module == "torch.utils.checkpoint":
            raise repeated_call(op.name, module)
