"""An operator under `torch.vmap`: one call for each element of the batch."""

from collections.abc import Callable
from typing import Any

import torch
from opforge.torch._errors import OpError
from torch.utils._pytree import tree_leaves, tree_map


def _element(arg: Any, axis: Any, index: int) -> Any:
    if isinstance(axis, list | tuple):
        return [_element(*pair, index) for pair in zip(arg, axis, strict=True)]
    return arg if axis is None else arg.select(axis, index)


def batching_rule(overload: Any) -> Callable[..., Any]:
    def run(info: Any, axes: tuple[Any, ...], *args: Any) -> tuple[Any, Any]:
        if info.batch_size == 0:
            raise OpError(f"{overload} cannot be mapped over an empty batch.")
        for parameter, arg, axis in zip(overload._schema.arguments, args, axes, strict=False):
            if parameter.is_write and arg is not None and None in tree_leaves([axis]):
                raise OpError(f"{overload} changes '{parameter.name}', so that must be mapped too.")
        results = [overload(*_element(args, axes, index)) for index in range(info.batch_size)]
        stacked = tree_map(lambda *parts: torch.stack(parts), *results)
        return stacked, tree_map(lambda _: 0, stacked)

    return run
