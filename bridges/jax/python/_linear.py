"""A linear map that JAX can both evaluate and transpose, each by steps of our own.

This gives an op both forward and reverse mode. A `custom_vjp` has no forward mode, and JAX cannot
transpose the steps of a forward rule.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax._src.core import unmapped_aval
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from opforge.jax import _sharding

Map = Callable[[Sequence[Any], Sequence[Any]], Sequence[Any]]


class Linear(NamedTuple):
    """`forward` and `transpose` take the saved arrays, and then the arrays they are linear in."""

    forward: Map
    transpose: Map  # It gives None for zeros.
    num_saved: int
    results: tuple[Any, ...]  # The types of what `forward` gives.

    def __call__(self, *arrays: Any) -> list[Any]:
        _sharding.need_devices(_primitive)
        return list(_primitive.bind(*arrays, linear=self))

    def __repr__(self) -> str:
        return "derivative"


def _evaluate(*arrays: Any, linear: Linear) -> list[Any]:
    return list(linear.forward(arrays[: linear.num_saved], arrays[linear.num_saved :]))


def jvp_of(function: Callable[..., Any], arrays: Sequence[Any], tangents: Sequence[Any]) -> Any:
    """The JVP rule of a primitive that computes what `function` does."""
    moving = [i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]

    def evaluate(*moved: Any) -> list[Any]:
        given = dict(enumerate(arrays)) | dict(zip(moving, moved, strict=True))
        return list(function(*given.values()))

    return jax.jvp(evaluate, [arrays[i] for i in moving], [tangents[i] for i in moving])


def _jvp(arrays: Sequence[Any], tangents: Sequence[Any], *, linear: Linear) -> Any:
    return jvp_of(functools.partial(_evaluate, linear=linear), arrays, tangents)


def _transpose(arriving: Sequence[Any], *arrays: Any, linear: Linear) -> list[Any]:
    if all(type(cotangent) is ad.Zero for cotangent in arriving):
        return [None] * len(arrays)
    saved, inputs = arrays[: linear.num_saved], arrays[linear.num_saved :]
    found = linear.transpose(saved, list(map(ad.instantiate_zeros, arriving)))
    pairs = zip(inputs, found, strict=True)
    return [None] * len(saved) + [g if ad.is_undefined_primal(x) else None for x, g in pairs]


def _batch(arrays: Sequence[Any], axes: Sequence[Any], *, linear: Linear) -> Any:
    pairs = list(zip(arrays, axes, strict=True))
    first, first_axis = next(pair for pair in pairs if pair[1] is not None)
    size, mesh_axis = first.shape[first_axis], _sharding.mesh_axis_of(first, first_axis)
    saved, saved_axes = arrays[: linear.num_saved], list(axes[: linear.num_saved])
    inputs = [
        jnp.broadcast_to(x, (size, *x.shape)) if axis is None else jnp.moveaxis(x, axis, 0)
        for x, axis in pairs[linear.num_saved :]
    ]
    inputs = [_sharding.split_first_axis(x, mesh_axis) for x in inputs]

    def mapped(function: Map) -> Map:
        return lambda saved, inputs: jax.vmap(function, (saved_axes, 0))(list(saved), inputs)

    results = tuple(unmapped_aval(size, 0, result, mesh_axis) for result in linear.results)
    whole = Linear(mapped(linear.forward), mapped(linear.transpose), linear.num_saved, results)
    return whole(*saved, *inputs), [0] * len(results)


_primitive = Primitive("opforge_derivative")
_primitive.multiple_results = True
_primitive.def_impl(_evaluate)
_primitive.def_abstract_eval(lambda *_, linear: linear.results)
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
batching.primitive_batchers[_primitive] = _batch
mlir.register_lowering(_primitive, mlir.lower_fun(_evaluate))
