"""Keeping PyTorch from dropping, reordering or repeating the calls of a stateful op."""

import itertools
import sys
import traceback
from collections.abc import Callable
from typing import Any

import torch
from opforge._bridge import Op
from opforge._bridge.gradient import repeated_call
from torch._library.effects import EffectHolder, EffectType
from torch.fx import traceback as fx_traceback
from torch.utils.checkpoint import CheckpointPolicy


class _Ordered(EffectHolder):  # type: ignore[misc]
    """ONNX has no order of effects, and its exporter cannot translate a call that has one."""

    @property
    def effect(self) -> EffectType | None:
        is_exporting = "torch.onnx" in sys.modules and torch.onnx.is_in_onnx_export()
        return None if is_exporting else EffectType.ORDERED


def keep_in_order(overload: Any) -> None:
    """Makes compiled code run every call of the operator, in the order of the program."""
    name = overload.name()
    torch._library.simple_registry.singleton.find(name).effect = _Ordered(name)


def saving_results(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps an autograd kernel, so that a compiled checkpoint saves its results."""

    def proxy_mode() -> Any:
        return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY)

    def run(*args: Any) -> Any:
        if not (fx_traceback.has_preserved_node_meta() and (mode := proxy_mode())):
            return kernel(*args)
        nodes = mode.tracer.graph.nodes
        count = len(nodes)
        result = kernel(*args)
        for node in itertools.islice(reversed(nodes), len(nodes) - count):
            if "recompute" in node.meta:
                node.meta["recompute"] = CheckpointPolicy.MUST_SAVE
        return result

    return run


def refuse_recomputation(op: Op) -> None:
    """An eager checkpoint restores PyTorch's random state, but it cannot restore a kernel's."""
    if torch._C._current_graph_task_id() == -1:
        return
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__")
        if module == "torch.autograd.graph":
            return  # The op is a step of a gradient.
        if module == "torch.utils.checkpoint":
            raise repeated_call(op.name, module)
