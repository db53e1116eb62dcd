"""Keeping Dynamo out of the Python functions that serve as operators' kernels."""

from collections.abc import Callable
from typing import Any, TypeVar

from torch._C._dynamo import eval_frame

_Function = TypeVar("_Function", bound=Callable[..., Any])


def untraced(function: _Function) -> _Function:
    """Makes Dynamo skip the function and all that it calls.

    At a graph break, compiled code calls an operator while Dynamo is still looking for frames to
    compile. `torch.compiler.disable` would import Dynamo, and make every call slower.
    """
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function
