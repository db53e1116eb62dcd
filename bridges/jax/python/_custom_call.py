"""The XLA custom call for one use of an op."""

import copy
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import core, effects
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir
from opforge import errors
from opforge._bridge import Use
from opforge._bridge import batching as batches
from opforge.jax import _handler, _sharding


@dataclasses.dataclass(frozen=True)
class StatefulCall(effects.Effect):  # type: ignore[misc]
    """The effect of a stateful op, which makes JAX keep its calls, in the order of the program."""


for _kinds in (
    effects.ordered_effects,
    effects.shardable_ordered_effects,
    effects.lowerable_effects,
    effects.control_flow_allowed_effects,
    effects.custom_derivatives_allowed_effects,
):
    _kinds.add_type(StatefulCall)


class _Call:
    """What the primitive knows of a call."""

    def __init__(self, use: Use, shapes: tuple[Any, ...], is_pinned: bool) -> None:
        self.results = list(map(jax.ShapeDtypeStruct, shapes, use.output_types))
        self.has_effect = use.op.is_stateful or not self.results
        self.aliases = use.mutated_inputs()
        self.use = use
        self.split = _sharding.Split.of(use)
        self._description = _handler.describe(use)
        self._generation = use.op.signature.generation if is_pinned else 0

    def with_shapes(self, shapes: Sequence[Any], *, may_split: bool = True) -> "_Call":
        other = copy.copy(self)
        other.results = list(map(jax.ShapeDtypeStruct, shapes, self.use.output_types))
        other.split = self.split if may_split else None
        return other

    def target(self, for_export: bool, on_cpu: bool) -> tuple[str, dict[str, Any]]:
        """Returns the handler's name and attributes. With `for_export` they work in any process."""
        if for_export:
            return _handler.TARGET, {"use": self._description}
        if on_cpu and (own := _handler.own_target(self._description.tobytes(), self._generation)):
            return own, {}
        return _handler.TARGET, {"use": self._description, "version": np.uint64(self._generation)}

    def __repr__(self) -> str:
        return self.use.op.name


def _abstract_eval(*inputs: Any, op: _Call) -> tuple[list[Any], set[Any]]:
    effect = {StatefulCall()} if op.has_effect else set()
    if not inputs:
        return list(
            jax.make_jaxpr(jax.ffi.ffi_call(_handler.TARGET, op.results))().out_avals
        ), effect
    # Within shard_map, a result varies between devices as the inputs do.
    model = next((x for x in inputs if not x.sharding.mesh.empty), inputs[0])
    batch = op.split.batch_spec(inputs) if op.split else ()
    results = []
    for index, result in enumerate(op.results):
        spec = batch if op.split and op.split.outputs[index] else ()
        sharding = model.sharding.update(spec=jax.P(*spec, *[None] * (result.ndim - len(spec))))
        results.append(
            model.update(shape=result.shape, dtype=result.dtype, weak_type=False, sharding=sharding)
        )
    return results, effect


def _batch(inputs: Sequence[Any], axes: Sequence[Any], *, op: _Call) -> tuple[Any, list[int]]:
    arguments = op.use.input_arguments()
    if batches.takes_whole_batch(op.use.op, arguments, axes, op.use.output_arguments()):
        size = next(x.shape[axis] for x, axis in zip(inputs, axes, strict=True) if axis is not None)
        whole = batches.with_batch_first(
            arguments, inputs, axes, jnp.moveaxis, lambda x: jnp.broadcast_to(x, (size, *x.shape))
        )
        wider = op.with_shapes([(size, *result.shape) for result in op.results])
        return primitive.bind(*whole, op=wider), [0] * len(op.results)

    def call(elements: list[Any]) -> Any:
        pairs = zip(inputs, elements, strict=True)
        return primitive.bind(*(whole if x is None else x for whole, x in pairs), op=op)

    pairs = zip(inputs, axes, strict=True)
    mapped = [None if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs]
    mesh_axis = _sharding.mesh_axis_of(next(x for x in mapped if x is not None), 0)
    results = jax.lax.map(call, jax.tree.map(lambda x: _sharding.split_first_axis(x, None), mapped))
    return [_sharding.split_first_axis(y, mesh_axis) for y in results], [0] * len(op.results)


def _lower(context: Any, *inputs: Any, op: _Call) -> Any:
    for_export = context.module_context.lowering_parameters.for_export
    has_devices = getattr(context.module_context.axis_context, "num_devices", 1) > 1
    if op.split and has_devices and not for_export and op.split.batch_spec(context.avals_in):

        def call(shapes: Sequence[Any], *parts: Any) -> list[Any]:
            return list(primitive.bind(*parts, op=op.with_shapes(shapes, may_split=False)))

        function = _sharding.partitioned(op.split, context.avals_in, op.results, call)
        return mlir.lower_fun(function)(context, *inputs)
    target, attributes = op.target(for_export, tuple(context.module_context.platforms) == ("cpu",))
    if not op.has_effect:
        return jax.ffi.ffi_lowering(target, operand_output_aliases=op.aliases)(
            context, *inputs, **attributes
        )
    if has_devices:
        raise errors.UnimplementedError(
            f"{op} has state or side effects, and XLA cannot run such a call in a program for "
            "several devices. Call it within shard_map, or on arrays that are on one device."
        )
    rule = jax.ffi.ffi_lowering(target, has_side_effect=True, operand_output_aliases=op.aliases)
    # Each call takes the previous call's token as its last operand.
    token = [core.abstract_token]
    with_token = context.replace(
        avals_in=[*context.avals_in, *token], avals_out=[*context.avals_out, *token]
    )
    *results, last = rule(with_token, *inputs, context.tokens_in.get(StatefulCall()), **attributes)
    context.set_tokens_out(mlir.TokenSet({StatefulCall(): last}))
    return results


def _run_alone(*inputs: Any, op: _Call) -> Any:
    with jax.disable_jit(False):
        return jax.jit(functools.partial(primitive.bind, op=op))(*inputs)


def varying_alike(inputs: Sequence[Any]) -> Sequence[Any]:
    """Within shard_map, a primitive's inputs must all vary along the same axes of the mesh."""
    insert = getattr(core, "auto_insert_reshard", None) or core.standard_insert_pvary
    return list(insert(*inputs))


primitive = Primitive(_handler.TARGET)
primitive.multiple_results = True
primitive.def_impl(_run_alone)
primitive.def_effectful_abstract_eval(_abstract_eval)
batching.primitive_batchers[primitive] = _batch
mlir.register_lowering(primitive, _lower)


@functools.lru_cache(maxsize=1024)
def ffi_call(use: Use, shapes: tuple[Any, ...], is_pinned: bool = False) -> Any:
    """Returns a function from the input tensors to a list of results with these shapes.

    Compiled code runs the newest version of the op. A pinned call fails instead after a reload.
    """
    call = _Call(use, shapes, is_pinned)
    if call.split:
        _sharding.need_devices(primitive)

    def run(*inputs: Any) -> list[Any]:
        return list(primitive.bind(*inputs, op=call))

    run.__name__ = run.__qualname__ = use.op.function
    return jax.jit(run, inline=True)
