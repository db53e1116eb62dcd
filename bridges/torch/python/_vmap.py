"""An operator under `torch.vmap`: one call on the whole batch, or else a call per element."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge._bridge import batching
from opforge.torch import _cuda, _schema
from opforge.torch._errors import OpError
from opforge.torch._operator import Operator
from opforge.torch._private import tree_leaves, tree_map

Rule = Callable[..., tuple[Any, Any]]


def _element(arg: Any, axis: Any, index: int) -> Any:
    if isinstance(axis, list | tuple):
        return [_element(*pair, index) for pair in zip(arg, axis, strict=True)]
    return arg if axis is None else arg.select(axis, index)


def _mapped_first(result: Any) -> tuple[Any, Any]:
    if result is None:
        return None, None
    return result, 0 if isinstance(result, torch.Tensor) else tree_map(lambda _: 0, result)


def looping_rule(overload: Any) -> Rule:
    def run(info: Any, axes: tuple[Any, ...], *args: Any) -> tuple[Any, Any]:
        if info.batch_size == 0:
            raise OpError(f"{overload} cannot be mapped over an empty batch.")
        results = [overload(*_element(args, axes, index)) for index in range(info.batch_size)]
        if results[0] is None:
            return None, None
        return _mapped_first(tree_map(lambda *parts: torch.stack(parts), *results))

    return run


def _for_no_elements(operator: Operator, args: Sequence[Any], axes: Sequence[Any]) -> Any:
    """Returns the results for an empty batch. A size that depends on the data becomes 0."""
    use, tensors = operator.use(args)
    shapes = [
        tuple(size for d, size in enumerate(tensor.shape) if d != axis)
        for tensor, axis in zip(tensors, axes, strict=True)
    ]
    count, device = len(use.output_types) - len(use.mutated_inputs()), _cuda.device_of(tensors)
    results = [
        torch.empty(0, *(size or 0 for size in shape or ()), dtype=_schema.DTYPES[t], device=device)
        for shape, t in zip(use.infer(shapes)[:count], use.output_types, strict=False)
    ]
    # Make the results depend on the inputs, so that each input gets a gradient of zeros.
    link = sum(tensor.sum() for tensor in tensors if tensor.is_floating_point())
    results = [(y + link).to(y.dtype) if y.is_floating_point() else y for y in results]
    result = use.pack(results, in_place=True)
    return tuple(result) if isinstance(result, tuple) else result


def rule(operator: Operator) -> Rule:
    loop, count = looping_rule(operator.overload), operator.num_inputs

    def run(info: Any, given_axes: tuple[Any, ...], *args: Any) -> tuple[Any, Any]:
        op, arguments, tensors = operator.op, [], []
        axes: list[int | None] = []
        for argument, value, axis in zip(op.inputs, args, given_axes, strict=False):
            group = argument.group(value)
            arguments += [argument] * len(group)
            tensors += group
            axes += axis if isinstance(axis, list | tuple) else [axis] * len(group)
        for argument, tensor, axis in zip(arguments, tensors, axes, strict=True):
            if argument.is_mutable and (
                axis is None or (tensor.stride(axis) == 0 and info.batch_size > 1)
            ):
                raise OpError(
                    f"{op.name} changes '{argument.name}', so each mapped element needs its own "
                    "copy of that input."
                )

        has_mapped_attr = any(axis is not None for axis in given_axes[count:]) and any(
            axis is not None for axis in tree_leaves(given_axes[count:])
        )
        outputs = op.outputs
        if not has_mapped_attr and any(output.is_list for output in outputs):
            outputs = operator.use(args)[0].output_arguments()
        if not has_mapped_attr and batching.takes_whole_batch(op, arguments, axes, outputs):
            whole = iter(
                batching.with_batch_first(
                    arguments,
                    tensors,
                    axes,
                    torch.movedim,
                    lambda x: x.expand(info.batch_size, *x.shape),
                )
            )
            pairs = zip(op.inputs, args, strict=False)
            inputs = op.ungroup([[next(whole) for _ in a.group(value)] for a, value in pairs])
            return _mapped_first(operator.overload(*inputs, *args[count:]))
        if info.batch_size == 0 and not has_mapped_attr:
            return _mapped_first(_for_no_elements(operator, args, axes))
        return loop(info, given_axes, *args)

    return run
