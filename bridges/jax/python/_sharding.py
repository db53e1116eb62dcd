"""Splitting a call among devices along its op's `...`, so that no input is gathered."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
from jax._src import dispatch
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec
from opforge._bridge import Use, batching


class Split(NamedTuple):
    """Says which tensors start with the batch. An output without the batch is a sum over it."""

    inputs: tuple[bool, ...]
    outputs: tuple[bool, ...]
    num_trailing: int  # The number of dimensions after the batch, in the first batched input.

    @staticmethod
    def of(use: Use) -> "Split | None":
        arguments = use.input_arguments()
        first = next(filter(batching.has_batch, arguments), None)
        if first is None or not batching.has_independent_elements(use.op):
            return None
        outputs = tuple(map(batching.has_batch, use.output_arguments()))
        return Split(tuple(map(batching.has_batch, arguments)), outputs, first.dims.count(","))

    def batch_spec(self, inputs: Sequence[Any]) -> tuple[Any, ...]:
        """The mesh's axes for each dimension of the batch, from the first input that is split."""
        batched = list(itertools.compress(inputs, self.inputs))
        rank = len(batched[0].shape) - self.num_trailing
        specs = [(*getattr(x.sharding, "spec", ()), *[None] * rank)[:rank] for x in batched]
        return next(filter(any, specs), specs[0])


def _rule(split: Split, inputs: Sequence[Any], results: Sequence[Any]) -> str:
    """Returns the rule by which XLA propagates shardings, as in "b0 x0, x1 -> b0 x2"."""
    batch, others = [f"b{i}" for i in range(len(split.batch_spec(inputs)))], itertools.count()

    def factors(tensor: Any, has_batch: bool) -> str:
        first = batch if has_batch else []
        return " ".join([*first, *(f"x{next(others)}" for _ in tensor.shape[len(first) :])])

    sides = map(factors, inputs, split.inputs), map(factors, results, split.outputs)
    return " -> ".join(map(", ".join, sides))


def partitioned(
    split: Split, inputs: Sequence[Any], results: Sequence[Any], call: Callable[..., list[Any]]
) -> Any:
    """Returns a partitioned function. `call(shapes, *parts)` runs the op on one device's shards."""

    def partition(mesh: Any, operands: Sequence[Any], _results: Any) -> tuple[Any, ...]:
        spec = split.batch_spec(operands)

        def sharding(has_batch: bool) -> NamedSharding:
            return NamedSharding(mesh, PartitionSpec(*spec * has_batch))

        shardings = list(map(sharding, split.outputs))
        shapes = [s.shard_shape(result.shape) for s, result in zip(shardings, results, strict=True)]
        axes = tuple(jax.tree.leaves(spec))

        def run(*parts: Any) -> list[Any]:
            pairs = zip(call(shapes, *parts), split.outputs, strict=True)
            return [y if has_batch or not axes else jax.lax.psum(y, axes) for y, has_batch in pairs]

        return mesh, run, shardings, tuple(map(sharding, split.inputs))

    function = custom_partitioning(lambda *whole: call([r.shape for r in results], *whole))
    function.def_partition(
        partition,
        infer_sharding_from_operands=lambda *arguments: partition(*arguments)[2],
        sharding_rule=_rule(split, inputs, results),
    )
    return function


def mesh_axis_of(x: Any, axis: int) -> Any:
    """The explicit axis of the mesh along which this axis of an array is split, or None."""
    return (*jax.typeof(x).sharding.spec, *[None] * x.ndim)[axis]


def split_first_axis(x: Any, mesh_axis: Any) -> Any:
    """Reshards the first axis along an explicit axis of the mesh, or with None gathers it."""
    if mesh_axis_of(x, 0) == mesh_axis:
        return x
    return jax.sharding.reshard(x, PartitionSpec(mesh_axis, *jax.typeof(x).sharding.spec[1:]))


def need_devices(primitive: Any) -> None:
    """Lets the primitive's lowering, which may split a call, see the program's devices."""
    if jax.device_count() > 1:
        dispatch.prim_requires_devices_during_lowering.add(primitive)
