"""What Dynamo, the front end of `torch.compile`, must be told about our operators."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import torch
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


def fix_guarded_floats() -> None:
    """Makes Dynamo compile for the present value of each float that a guard has looked at.

    PyTorch turns a traced float attr, such as `s + 1`, into a constant with a guard. If `s` is also
    an operand of a tensor, it stays an input of the graph, and the compile cache then loses the
    guard and serves the old constant for every value.
    """
    context = torch._guards.TracingContext.try_get()
    shapes = context and context.fake_mode and context.fake_mode.shape_env
    if not shapes or "torch._dynamo" not in sys.modules:
        return
    from torch._dynamo.symbolic_convert import TensorifyState
    from torch.utils._sympy.symbol import SymT, symbol_is_type

    for symbol in {symbol for guard in shapes.guards for symbol in guard.expr.free_symbols}:
        if symbol_is_type(symbol, SymT.FLOAT):
            TensorifyState.specialize(symbol.name)
