"""The shapes and types of a call's results, which XLA must know before it runs."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from opforge import errors
from opforge._bridge import NUMERIC_TYPES, Shape, SizeAlgebra, Use, is_known


class _Dimensions(SizeAlgebra):
    """For the symbolic sizes of `jax.export`."""

    def minimum(self, a: Any, b: Any) -> Any:
        return jax.core.min_dim(a, b)

    def maximum(self, a: Any, b: Any) -> Any:
        return jax.core.max_dim(a, b)


def small_integers(value: Any) -> Any:
    """The elements of an input that might be sizes or axes, if they are known; else None."""
    is_small = all(isinstance(size, int) for size in value.shape) and value.size <= 64
    is_candidate = is_small and value.dtype.kind in "iu"
    return np.asarray(value) if is_candidate and not isinstance(value, jax.core.Tracer) else None


def check_type(use: Use, name: str, dtype: str) -> None:
    if dtype not in NUMERIC_TYPES:
        raise errors.UnimplementedError(
            f"{use.op.name} cannot run in JAX: {name} has type {dtype}, which it lacks."
        )
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise errors.UnimplementedError(
            f"{use.op.name}: {name} has type {dtype}, which JAX has only after "
            'jax.config.update("jax_enable_x64", True).'
        )


def read_given(use: Use, given: Any) -> list[Shape]:
    """Parses `result_shapes`: one shape, or a list with a shape or None for each result."""
    if given is None:
        return [None] * len(use.output_types)
    num_new_values = len(use.mutated_inputs())
    count = len(use.output_types) - num_new_values
    given = jax.tree.map(_without_type, given)
    is_sequence = isinstance(given, list | tuple)
    is_one = is_sequence and not any(isinstance(item, list | tuple | None) for item in given)
    shapes = [given] if is_one and count == 1 else given
    if not is_sequence or len(shapes) != count or not all(map(_is_shape_or_none, shapes)):
        raise errors.ArgumentTypeError(
            f"{use.op.function}(): result_shapes needs a shape, or None, for each of "
            f"{', '.join(use.output_names()[:count])}, but got {given!r}."
        )
    return [
        None if shape is None else tuple(int(n) if isinstance(n, np.integer) else n for n in shape)
        for shape in [*shapes, *[None] * num_new_values]
    ]


def _without_type(leaf: Any) -> Any:
    """Accepts a ShapeDtypeStruct, as JAX's callbacks do, but leaves the type to the op."""
    return leaf.shape if isinstance(leaf, jax.ShapeDtypeStruct) else leaf


def _is_shape_or_none(shape: Any) -> bool:
    def is_size(size: Any) -> bool:
        is_integer = isinstance(size, int | np.integer)
        return bool(size >= 0 if is_integer else jax.export.is_symbolic_dim(size))

    return shape is None or (isinstance(shape, list | tuple) and all(map(is_size, shape)))


def _fits(given: tuple[Any, ...], inferred: Shape) -> bool:
    return inferred is None or (
        len(given) == len(inferred)
        and all(size is None or size == mine for mine, size in zip(given, inferred, strict=True))
    )


def decide(use: Use, inputs: Sequence[Any], given: Sequence[Shape]) -> tuple[Any, ...]:
    """The whole shape of each result: from the op's shape rule, or else from `given`."""
    shapes = [value.shape for value in inputs]
    inferred = use.infer(shapes, None, _Dimensions())
    if not all(map(is_known, inferred)):
        inferred = use.infer(shapes, list(map(small_integers, inputs)), _Dimensions())
    for name, ours, theirs in zip(use.output_names(), inferred, given, strict=True):
        if theirs is not None and is_known(theirs):
            if not _fits(theirs, ours):
                raise errors.InvalidArgumentError(
                    f"{use.op.function}(): result_shapes gives output '{name}' the shape {theirs}, "
                    f"but the op's shape rule gives it {ours}."
                )
        elif not is_known(ours):
            rule = "neither its rank nor its sizes" if ours is None else f"only {ours}"
            example = "(...)" if len(given) == 1 else f"[{', '.join(['(...)'] * len(given))}]"
            raise errors.InvalidArgumentError(
                f"{use.op.name}: JAX must know the shape of output '{name}' before the op runs, "
                f"and the op's shape rule gives {rule}. Pass it, as in "
                f"{use.op.function}(..., result_shapes={example})."
            )
    return tuple(o if is_known(o) else t for o, t in zip(inferred, given, strict=True))
