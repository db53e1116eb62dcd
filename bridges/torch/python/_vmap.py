"""An operator under `torch.vmap`: one call on the whole batch, or else a call per element."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from opforge._bridge import Argument, Op, batching
from opforge.torch import _cuda, _private, _schema
from opforge.torch._errors import OpError
from opforge.torch._operator import Operator
from opforge.torch._private import tree_map, untraced

# Takes the batch size, each argument's mapped axis and the arguments. Its results have the batch
# axis first.
Rule = Callable[[int, Sequence[Any], Sequence[Any]], Any]


def _unwrapped(arg: Any, level: int) -> tuple[Any, Any]:
    """Returns the plain argument and its mapped axis, or a list of axes, or None."""
    if isinstance(arg, torch.Tensor):
        return _private.unwrap_batched(arg, level)  # type: ignore[no-any-return]
    if not isinstance(arg, list):
        return arg, None
    pairs = [_unwrapped(item, level) for item in arg]
    axes = [axis for _, axis in pairs]
    return [item for item, _ in pairs], axes if axes.count(None) != len(axes) else None


def kernel(overload: Any, rule: Rule) -> Callable[..., Any]:
    """`torch.library.register_vmap` makes such a kernel too, at several times the cost."""

    @untraced
    def run(*given: Any) -> Any:
        level, size = _private.running_vmap()
        args, axes = zip(*[_unwrapped(arg, level) for arg in given], strict=True)
        with _private.below_vmap():
            if axes.count(None) == len(axes):
                return overload(*given)
            result = rule(size, axes, args)
        if isinstance(result, torch.Tensor):
            return _private.add_batch_axis(result, 0, level)
        return tree_map(lambda y: y if y is None else _private.add_batch_axis(y, 0, level), result)

    return run


def _element(arg: Any, axis: Any, index: int) -> Any:
    if isinstance(axis, list | tuple):
        return [_element(*pair, index) for pair in zip(arg, axis, strict=True)]
    return arg if axis is None else arg.select(axis, index)


def looping_rule(overload: Any) -> Rule:
    def run(size: int, axes: Sequence[Any], args: Sequence[Any]) -> Any:
        if size == 0:
            raise OpError(f"{overload} cannot be mapped over an empty batch.")
        results = [overload(*_element(args, axes, index)) for index in range(size)]
        return None if results[0] is None else tree_map(lambda *ys: torch.stack(ys), *results)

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


def _flattened(op: Op, args: Sequence[Any], axes: Sequence[Any]) -> tuple[Any, ...]:
    """Returns three lists, which have each input tensor's argument, that tensor and its axis."""
    arguments, tensors, each_axis = [], [], []
    for argument, value, axis in zip(op.inputs, args, axes, strict=False):
        group = argument.group(value)
        arguments += [argument] * len(group)
        tensors += group
        each_axis += axis if isinstance(axis, list) else [axis] * len(group)
    return arguments, tensors, each_axis


def _check_own_copies(op: Op, size: int, inputs: Iterable[tuple[Argument, Any, Any]]) -> None:
    for argument, tensor, axis in inputs:
        if argument.is_mutable and (axis is None or (tensor.stride(axis) == 0 and size > 1)):
            raise OpError(
                f"{op.name} changes '{argument.name}', so each mapped element needs its own "
                "copy of that input."
            )


def rule(operator: Operator) -> Rule:
    loop, count = looping_rule(operator.overload), operator.num_inputs

    def run(size: int, given_axes: Sequence[Any], args: Sequence[Any]) -> Any:
        op = operator.op
        arguments, tensors, axes = op.inputs, args[:count], given_axes[:count]
        if not operator.has_plain_inputs:
            arguments, tensors, axes = _flattened(op, args, given_axes)
        if op.has_mutable_inputs:
            _check_own_copies(op, size, zip(arguments, tensors, axes, strict=True))
        if any(axis is not None for axis in given_axes[count:]):
            return loop(size, given_axes, args)

        outputs = op.outputs
        if not operator.returns_one_tensor and any(output.is_list for output in outputs):
            outputs = operator.use(args)[0].output_arguments()
        if batching.takes_whole_batch(op, arguments, axes, outputs):
            inputs = batching.with_batch_first(
                arguments,
                tensors,
                axes,
                lambda x, axis, to: x if axis == to else x.movedim(axis, to),
                lambda x: x.expand(size, *x.shape),
            )
            if not operator.has_plain_inputs:
                rest, pairs = iter(inputs), zip(op.inputs, args, strict=False)
                inputs = op.ungroup([[next(rest) for _ in a.group(value)] for a, value in pairs])
            return operator.overload(*inputs, *args[count:])
        return _for_no_elements(operator, args, axes) if size == 0 else loop(size, given_axes, args)

    return run
