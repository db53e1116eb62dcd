"""The XLA custom call for one use of an op."""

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
from opforge.jax import _handler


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
        self._name = use.op.name
        self._description = _handler.describe(use)
        self._generation = use.op.signature.generation if is_pinned else 0

    def target(self, for_export: bool) -> tuple[str, dict[str, Any]]:
        """The handler and its attributes. Those for export work in any process."""
        if for_export:
            return _handler.TARGET, {"use": self._description}
        if own := _handler.own_target(self._description.tobytes(), self._generation):
            return own, {}
        return _handler.TARGET, {"use": self._description, "version": np.uint64(self._generation)}

    def __repr__(self) -> str:
        return self._name


def _abstract_eval(*inputs: Any, op: _Call) -> tuple[list[Any], set[Any]]:
    """JAX's own primitive decides how the results are sharded."""
    traced = jax.make_jaxpr(jax.ffi.ffi_call(_handler.TARGET, op.results))(*inputs)
    return list(traced.out_avals), {StatefulCall()} if op.has_effect else set()


def _batch(inputs: Sequence[Any], axes: Sequence[Any], *, op: _Call) -> tuple[Any, list[int]]:
    def call(elements: list[Any]) -> Any:
        pairs = zip(inputs, elements, strict=True)
        return _primitive.bind(*(whole if x is None else x for whole, x in pairs), op=op)

    pairs = zip(inputs, axes, strict=True)
    batches = [None if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs]
    return jax.lax.map(call, batches), [0] * len(op.results)


def _lower(context: Any, *inputs: Any, op: _Call) -> Any:
    target, attributes = op.target(context.module_context.lowering_parameters.for_export)
    if not op.has_effect:
        return jax.ffi.ffi_lowering(target, operand_output_aliases=op.aliases)(
            context, *inputs, **attributes
        )
    if getattr(context.module_context.axis_context, "num_devices", 1) > 1:
        raise errors.UnimplementedError(
            f"{op} has state or side effects, and XLA cannot run such a call in a program for "
            "several devices. Call it within shard_map, or on arrays that are on one device."
        )
    rule = jax.ffi.ffi_lowering(target, has_side_effect=True, operand_output_aliases=op.aliases)
    # Each call takes the token that the one before gave, as its last operand.
    token = [core.abstract_token]
    with_token = context.replace(
        avals_in=[*context.avals_in, *token], avals_out=[*context.avals_out, *token]
    )
    *results, last = rule(with_token, *inputs, context.tokens_in.get(StatefulCall()), **attributes)
    context.set_tokens_out(mlir.TokenSet({StatefulCall(): last}))
    return results


def _run_alone(*inputs: Any, op: _Call) -> Any:
    with jax.disable_jit(False):
        return jax.jit(functools.partial(_primitive.bind, op=op))(*inputs)


_primitive = Primitive(_handler.TARGET)
_primitive.multiple_results = True
_primitive.def_impl(_run_alone)
_primitive.def_effectful_abstract_eval(_abstract_eval)
batching.primitive_batchers[_primitive] = _batch
mlir.register_lowering(_primitive, _lower)


@functools.lru_cache(maxsize=1024)
def ffi_call(use: Use, shapes: tuple[Any, ...], is_pinned: bool = False) -> Any:
    """A function from the input tensors to a list of results with these shapes.

    Compiled code runs the newest version of the op. A pinned call fails instead after a reload.
    """
    call = _Call(use, shapes, is_pinned)

    def run(*inputs: Any) -> list[Any]:
        return list(_primitive.bind(*inputs, op=call))

    run.__name__ = run.__qualname__ = use.op.function
    return jax.jit(run, inline=True)
