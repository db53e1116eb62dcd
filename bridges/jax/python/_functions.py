"""Ops as functions of JAX's arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from opforge import errors
from opforge._bridge import NUMERIC_TYPES, Bridge, Op
from opforge.jax import _call, _custom_call, _handler, _results


def _type_of(value: Any) -> str | None:
    if not isinstance(value, jax.Array | jax.core.Tracer):
        return None
    if str(value.dtype) not in NUMERIC_TYPES:
        raise errors.ArgumentTypeError(f"OpForge has no type like JAX's {value.dtype}.")
    return str(value.dtype)


def _as_jax_would(value: Any) -> Any:
    """NumPy's 64-bit types become 32-bit ones, unless JAX has been told otherwise."""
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


def _run(
    op: Op, arguments: list[list[Any]], attrs: dict[str, Any], result_shapes: Any = None
) -> Any:
    _check_attrs(op, attrs)
    arguments = [list(map(_as_jax_would, values)) for values in arguments]
    inputs = op.convert(arguments, _type_of, np.asarray)
    types = ["string" if value.dtype.kind in "OSU" else value.dtype.name for value in inputs]
    use = op.use(map(len, arguments), types, attrs)
    return use.pack(_call.apply(use, inputs, _results.read_given(use, result_shapes)))


class Jax(Bridge):
    name = "JAX"
    types = NUMERIC_TYPES

    def make_function(self, op: Op) -> Callable[..., Any]:
        return self.python_function(op, _run, extra=["result_shapes"])

    def prepare(self) -> None:
        _handler.register()

    def retire(self, ops: Sequence[Op]) -> None:
        # Traced functions have the old shape rules and gradients built in.
        _custom_call.ffi_call.cache_clear()
        jax.clear_caches()


bridge = Jax()
