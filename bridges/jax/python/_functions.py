"""Ops as functions of JAX's arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from opforge import errors
from opforge._bridge import NUMERIC_TYPES, Bridge, Op, Use, grouped
from opforge.jax import _call, _custom_call, _handler, _results


def _type_of(value: Any) -> str | None:
    if not isinstance(value, jax.Array | jax.core.Tracer):
        return None
    if str(value.dtype) not in NUMERIC_TYPES:
        raise errors.ArgumentTypeError(f"OpForge has no type like JAX's {value.dtype}.")
    return str(value.dtype)


def _as_jax_would(value: Any) -> Any:
    """Narrows NumPy's 64-bit types to 32 bits, unless JAX's 64-bit mode is on."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iufc":
        return np.asarray(value, jax.dtypes.canonicalize_dtype(value.dtype.name))
    return value


def _check_attrs(op: Op, attrs: dict[str, Any]) -> None:
    for attr in op.attrs:
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(attrs.get(attr.name))):
            raise errors.ArgumentTypeError(
                f"{op.function}(): attr '{attr.python_name}' needs a Python value, but got a "
                "traced one. Name the argument that it comes from in jit's static_argnames."
            )


def _seed_from(op: Op, key: Any) -> Any:
    if key is None:
        raise errors.ArgumentTypeError(
            f"{op.function}() draws random numbers, so it needs a key, as in key=jax.random.key(0)."
        )
    return jax.lax.bitcast_convert_type(jax.random.bits(key, (2,), np.uint32), np.int32)


def _is_weak(value: Any) -> bool:
    """Whether the value is weakly typed, as a Python number is under `jit`."""
    return isinstance(value, jax.Array | jax.core.Tracer) and bool(jax.typeof(value).weak_type)


def _use_of(op: Op, sizes: list[int], inputs: list[Any], attrs: dict[str, Any]) -> Use:
    """Returns the use. A weakly typed input is cast in `inputs` if the op refuses its type."""
    types = ["string" if value.dtype.kind in "OSU" else value.dtype.name for value in inputs]
    try:
        return op.use(sizes, types, attrs)
    except errors.ArgumentTypeError as error:
        if not any(map(_is_weak, inputs)):
            raise
        refusal = error
    pairs = zip(inputs, types, strict=True)
    described = (np.zeros((), name).item() if _is_weak(value) else name for value, name in pairs)
    try:
        types = op.types_for_numbers(grouped(described, sizes))
    except errors.ArgumentTypeError:
        raise refusal from None  # The new error would mention the placeholder zero.
    inputs[:] = [x.astype(t) if _is_weak(x) else x for x, t in zip(inputs, types, strict=True)]
    return op.use(sizes, types, attrs)


def _run(
    op: Op,
    arguments: list[list[Any]],
    attrs: dict[str, Any],
    result_shapes: Any = None,
    key: Any = None,
) -> Any:
    _check_attrs(op, attrs)
    arguments = [list(map(_as_jax_would, values)) for values in arguments]
    if op.is_random:
        arguments.append([_seed_from(op, key)])
    inputs = op.convert(arguments, _type_of, np.asarray)
    use = _use_of(op, list(map(len, arguments)), inputs, attrs)
    return use.pack(_call.apply(use, inputs, _results.read_given(use, result_shapes)))


class Jax(Bridge):
    name = "JAX"
    types = NUMERIC_TYPES

    def make_function(self, op: Op) -> Callable[..., Any]:
        return self.python_function(op, _run, extra=["result_shapes"] + ["key"] * op.is_random)

    def prepare(self) -> None:
        _handler.register()

    def retire(self, ops: Sequence[Op]) -> None:
        # Clears the caches, because traced functions embed the old shape rules and gradients.
        _custom_call.ffi_call.cache_clear()
        jax.clear_caches()


bridge = Jax()
