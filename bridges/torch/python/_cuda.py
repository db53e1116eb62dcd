"""Running a kernel on one of PyTorch's CUDA devices, in its current stream."""

from collections.abc import Iterable
from typing import Any

import torch
from opforge.torch._private import tree_leaves, tree_map

# CUDA's own handle for the default stream. PyTorch uses 0, but 0 selects OpForge's own stream.
_DEFAULT_STREAM = 1


def device_of(args: Iterable[Any]) -> Any:
    """Returns the device of a call and its results: that of the first tensor not on the CPU."""
    tensors = (leaf for leaf in tree_leaves(list(args)) if not getattr(leaf, "is_cpu", True))
    return next((tensor.device for tensor in tensors), torch.device("cpu"))


class Gpu:
    """What _core.TorchKernel needs of a device."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.name = f"GPU:{device.index}"

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> Any:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def streams(self) -> tuple[int, int]:
        """Returns the current stream and the default stream."""
        current = torch.cuda.current_stream(self.device).cuda_stream
        return current or _DEFAULT_STREAM, _DEFAULT_STREAM

    def is_capturing(self) -> bool:
        return bool(torch.cuda.is_current_stream_capturing())

    def fenced_streams(self, may_use_default_stream: bool) -> tuple[int, int, bool]:
        """The last three arguments of `run_on_streams`.

        Many ops that were written for TensorFlow launch on the default stream, so the two streams
        wait for each other around such a call. During a capture CUDA itself refuses such a launch.
        """
        (current, default), is_captured = self.streams(), self.is_capturing()
        fenced = default if may_use_default_stream and not is_captured else current
        return current, fenced, is_captured

    def run(self, kernel: Any, may_use_default_stream: bool, args: tuple[Any, ...]) -> Any:
        """Runs the kernel, and moves HostMemory outputs to this GPU, as traced code expects."""
        result = kernel.run_on_streams(args, *self.fenced_streams(may_use_default_stream))
        return tree_map(lambda tensor: tensor if tensor is None else tensor.to(self.device), result)
