"""One use of an op on JAX's values: an FFI call, with the op's gradient as its VJP."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from opforge._bridge import DIFFERENTIABLE_TYPES, Gradient, Shape, Use, trace_gradient
from opforge._bridge.gradient import late_gradient, stale_gradient
from opforge.jax import _results
from opforge.jax._custom_call import ffi_call


def apply(use: Use, inputs: Sequence[Any], given: Sequence[Shape]) -> list[Any]:
    """Takes arrays of JAX or of NumPy, and what the caller knows of the results' shapes."""
    for name, dtype in zip(use.output_names(), use.output_types, strict=True):
        _results.check_type(use, f"output '{name}'", dtype)
    for index, dtype in enumerate(use.input_types):
        _results.check_type(use, f"input {index}", dtype)
    shapes = _results.decide(use, inputs, given)
    if not any(isinstance(value, jax.core.Tracer) for value in inputs):
        results = ffi_call(use, shapes)(*inputs)
    elif DIFFERENTIABLE_TYPES.isdisjoint(use.output_types):
        results = ffi_call(use, shapes)(*jax.lax.stop_gradient(list(inputs)))
    else:
        known = [_results.small_integers(value) for value in inputs]
        results = _differentiable(use, shapes, known, False)(*inputs)
    return list(results)


def _differentiable(use: Use, shapes: tuple[Any, ...], known: list[Any], is_pinned: bool) -> Any:
    """A forward pass is pinned to the version of the op whose gradient is compiled with it."""
    call = ffi_call(use, shapes, is_pinned)
    function: Any = jax.custom_vjp(lambda *inputs: call(*inputs))

    def forward(*primals: Any) -> tuple[list[Any], Any]:
        inputs = [primal.value for primal in primals]
        outputs = _differentiable(use, shapes, known, use.op.can_reload)(*inputs)
        needs = [primal.perturbed for primal in primals]
        input_shapes = list(map(jnp.shape, inputs))
        trace = functools.partial(trace_gradient, use, input_shapes, shapes, needs, known)
        try:
            gradient = trace()
        except Exception:
            # It matters only if a backward pass reaches this call. The exception is not kept until
            # then, as its traceback would keep the forward pass's arrays alive.
            return outputs, jax.tree_util.Partial(functools.partial(_fail, use, trace))
        values = [*inputs, *outputs]
        saved = {n: jnp.asarray(values[n]) for n in gradient.reads if n < len(values)}
        types = list(map(jax.typeof, inputs))
        pull_back = functools.partial(_pull_back, gradient, types, len(values))
        return outputs, jax.tree_util.Partial(pull_back, saved)

    def backward(pull_back: Any, arriving: Sequence[Any]) -> tuple[Any, ...]:
        if all(isinstance(value, SymbolicZero) for value in arriving):
            return (None,) * len(known)
        if not use.op.is_current:
            raise stale_gradient(use.op.name)
        return tuple(pull_back(arriving))

    function.defvjp(forward, backward, symbolic_zeros=True)
    return function


def _fail(use: Use, trace: Callable[[], Gradient], arriving: Sequence[Any]) -> None:
    trace()
    raise late_gradient(use.op.name)


def _sharded_like(value: Any, input_type: Any) -> Any:
    """On a mesh with explicit axes, a cotangent must be sharded as its input is."""
    sharding = input_type.sharding
    if not sharding.mesh.explicit_axes:
        return value
    with jax.sharding.use_abstract_mesh(sharding.mesh):
        return jax.jit(lambda x: jax.sharding.reshard(x, sharding.spec), inline=True)(value)


def _conjugate(value: Any) -> Any:
    """JAX's cotangents are the conjugates of the gradients that OpForge's functions work with."""
    return jnp.conj(value) if jnp.iscomplexobj(value) else value


def _pull_back(
    gradient: Gradient,
    input_types: Sequence[Any],
    first: int,
    saved: dict[int, Any],
    arriving: Sequence[Any],
) -> list[Any]:
    given: Any = dict(saved)
    for number, value in enumerate(arriving, first):
        if number in gradient.reads:
            is_zero = isinstance(value, SymbolicZero)
            given[number] = jnp.zeros(value.shape, value.dtype) if is_zero else _conjugate(value)
    results = gradient.run(given, apply, np.asarray)
    return [
        None if result is None else _sharded_like(_conjugate(jnp.asarray(result)), input_type)
        for result, input_type in zip(results, input_types, strict=True)
    ]
