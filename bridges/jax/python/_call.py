"""One use of an op on JAX's values: an FFI call, with the op's derivatives."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jax.interpreters import ad
from opforge import errors
from opforge._bridge import DIFFERENTIABLE_TYPES, Gradient, Shape, Use, trace_gradient
from opforge._bridge.gradient import late_gradient, stale_gradient, trace_tangents
from opforge.jax import _results
from opforge.jax._custom_call import ffi_call, primitive, varying_alike
from opforge.jax._linear import Linear, jvp_of


def apply(use: Use, inputs: Sequence[Any], given: Sequence[Shape]) -> list[Any]:
    """Runs the op on JAX or NumPy arrays. `given` is what the caller knows of the result shapes."""
    for name, dtype in zip(use.output_names(), use.output_types, strict=True):
        _results.check_type(use, f"output '{name}'", dtype)
    for index, dtype in enumerate(use.input_types):
        _results.check_type(use, f"input {index}", dtype)
    shapes = _results.decide(use, inputs, given)
    if not any(isinstance(value, jax.core.Tracer) for value in inputs):
        results = ffi_call(use, shapes)(*inputs)
    elif DIFFERENTIABLE_TYPES.isdisjoint(use.output_types):
        results = ffi_call(use, shapes)(*varying_alike(jax.lax.stop_gradient(list(inputs))))
    else:
        known = [_results.small_integers(value) for value in inputs]
        results = _differentiable(use, shapes, known, False)(*varying_alike(inputs))
    return list(results)


def _differentiable(use: Use, shapes: tuple[Any, ...], known: list[Any], is_pinned: bool) -> Any:
    """Returns the call as a `custom_jvp`, with the forward pass pinned to one op version."""
    call = ffi_call(use, shapes, is_pinned)
    function: Any = jax.custom_jvp(lambda *inputs: call(*inputs))

    def jvp(inputs: Sequence[Any], tangents: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        outputs = _differentiable(use, shapes, known, use.op.can_reload)(*inputs)
        moves = [not isinstance(tangent, SymbolicZero) for tangent in tangents]
        derivative = _Derivative(use, inputs, outputs, moves, known)
        types = [jax.typeof(output).to_tangent_aval() for output in outputs]
        results = tuple(itertools.compress(types, derivative.has_tangent))
        linear = Linear(derivative.forward, derivative.transpose, len(derivative.saves), results)
        values = [*inputs, *outputs]
        saved = [jnp.asarray(values[number]) for number in derivative.saves]
        found = iter(linear(*saved, *itertools.compress(tangents, moves)))
        pairs = zip(types, derivative.has_tangent, strict=True)
        return outputs, [next(found) if has else SymbolicZero(kind) for kind, has in pairs]

    function.defjvp(jvp, symbolic_zeros=True)
    return function


def _jvp_of_bare_call(inputs: Sequence[Any], tangents: Sequence[Any], *, op: Any) -> Any:
    """Differentiates a call that has lost its `custom_jvp`, as in a loop's second derivative."""
    shapes = tuple(result.shape for result in op.results)
    function = _differentiable(op.use, shapes, [None] * len(inputs), op.use.op.can_reload)
    return jvp_of(function, inputs, tangents)


ad.primitive_jvps[primitive] = _jvp_of_bare_call


class _Derivative:
    """One call's forward rule and gradient. A missing rule is an error only when it is needed."""

    def __init__(
        self,
        use: Use,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        moves: list[bool],
        known: list[Any],
    ) -> None:
        self._use, self._moves = use, moves
        self._inputs, self._outputs = (list(map(jax.typeof, x)) for x in (inputs, outputs))
        shapes = [[kind.shape for kind in kinds] for kinds in (self._inputs, self._outputs)]
        self._query: Any = (use, *shapes, moves, known)
        self._rule, self._gradient = self._try(trace_tangents), self._try(trace_gradient)
        self._count = len(inputs) + len(outputs)
        reads = {n for steps in (self._rule, self._gradient) if steps for n in steps.reads}
        self.saves = sorted(number for number in reads if number < self._count)
        self.has_tangent = [name in DIFFERENTIABLE_TYPES for name in use.output_types]

    def _try(self, trace: Any) -> Gradient | None:
        """Returns the trace, or None. A kept exception's traceback would keep the arrays alive."""
        with contextlib.suppress(Exception):
            steps: Gradient = trace(*self._query)
            return steps
        return None

    def _run(self, steps: Gradient, saved: Sequence[Any], rest: Sequence[Any]) -> list[Any]:
        if not self._use.op.is_current:
            raise stale_gradient(self._use.op.name)
        given: Any = dict(zip(self.saves, saved, strict=True)) | dict(enumerate(rest, self._count))
        return steps.run(given, apply, np.asarray)

    def forward(self, saved: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
        """Maps the inputs' non-zero tangents to the tangents of the differentiable outputs."""
        try:
            rule = self._rule or trace_tangents(*self._query)
        except errors.NotFoundError as error:
            raise errors.UnimplementedError(str(error)) from None
        found = zip(
            self._run(rule, saved, _spread(tangents, self._moves)), self._outputs, strict=True
        )
        return [
            ad.zeros_like_aval(kind)
            if tangent is None
            else _sharded_like(jnp.asarray(tangent), kind)
            for tangent, kind in itertools.compress(found, self.has_tangent)
        ]

    def transpose(self, saved: Sequence[Any], arriving: Sequence[Any]) -> list[Any]:
        if self._gradient is None:
            trace_gradient(*self._query)
            raise late_gradient(self._use.op.name)
        given = _spread(list(map(_conjugate, arriving)), self.has_tangent)
        found = zip(self._run(self._gradient, saved, given), self._inputs, strict=True)
        return [
            None if gradient is None else _sharded_like(_conjugate(jnp.asarray(gradient)), kind)
            for gradient, kind in itertools.compress(found, self._moves)
        ]


def _spread(values: Sequence[Any], places: Sequence[bool]) -> list[Any]:
    rest = iter(values)
    return [next(rest) if is_here else None for is_here in places]


def _sharded_like(value: Any, input_type: Any) -> Any:
    """On a mesh with explicit axes, a derivative must be sharded as its value is."""
    sharding = input_type.sharding
    if not sharding.mesh.explicit_axes:
        return value
    with jax.sharding.use_abstract_mesh(sharding.mesh):
        return jax.jit(lambda x: jax.sharding.reshard(x, sharding.spec), inline=True)(value)


def _conjugate(value: Any) -> Any:
    """JAX's cotangents are the conjugates of the gradients that OpForge's functions work with."""
    return jnp.conj(value) if jnp.iscomplexobj(value) else value
