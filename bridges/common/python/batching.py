"""When a framework's `vmap` can give a whole batch to one call of an op.

A `...` in a spec says only that shapes agree. The elements are known to be independent only if the
op comes from a function, or is declared with `.SetIsBatchable()`.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from opforge._bridge.op import Argument, Op


def has_batch(argument: Argument) -> bool:
    """Whether the argument's dimensions start with `...`."""
    return argument.dims[1:].lstrip().startswith("...")


@functools.lru_cache(maxsize=1024)
def has_independent_elements(op: Op) -> bool:
    """Whether each element of `...` is computed alone. An output with no `...` is their sum."""
    arguments = [*op.inputs, *op.outputs]
    return (
        op.is_batchable
        and not (op.is_stateful or op.is_random or op.has_mutable_inputs)
        and all(has_batch(argument) or "..." not in argument.dims for argument in arguments)
    )


def takes_whole_batch(
    op: Op, arguments: Sequence[Argument], axes: Sequence[int | None], outputs: Sequence[Argument]
) -> bool:
    """Whether one call can run the whole batch, given each input's argument and mapped axis."""
    pairs = zip(arguments, axes, strict=True)
    return (
        has_independent_elements(op)
        and all(map(has_batch, outputs))
        and all(axis is None or has_batch(argument) for argument, axis in pairs)
    )


def with_batch_first(
    arguments: Sequence[Argument],
    tensors: Sequence[Any],
    axes: Sequence[int | None],
    move_axis: Callable[[Any, int, int], Any],
    repeat: Callable[[Any], Any],
) -> list[Any]:
    """Returns the inputs with the batch axis first. `repeat` broadcasts a tensor over the batch."""
    return [
        move_axis(x, axis, 0) if axis is not None else repeat(x) if has_batch(argument) else x
        for argument, x, axis in zip(arguments, tensors, axes, strict=True)
    ]
