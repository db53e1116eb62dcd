"""The XLA custom call for one use of an op."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from opforge._bridge import Use
from opforge.jax import _handler


class _Forms:
    """A call that describes its op, and so works in any process, and a quicker one for this one."""

    def __init__(self, use: Use, shapes: tuple[Any, ...]) -> None:
        self.results = list(map(jax.ShapeDtypeStruct, shapes, use.output_types))
        self.has_effect = use.op.is_stateful or not self.results
        self._name = use.op.name
        self._description = _handler.describe(use)

    def portable(self, *inputs: Any) -> list[Any]:
        call = jax.ffi.ffi_call(
            _handler.TARGET, self.results, has_side_effect=self.has_effect, vmap_method="sequential"
        )
        return list(call(*inputs, use=self._description))

    def quick(self, *inputs: Any) -> list[Any]:
        target = _handler.own_target(self._description.tobytes())
        if target is None:
            return self.portable(*inputs)
        return list(jax.ffi.ffi_call(target, self.results)(*inputs))

    def __repr__(self) -> str:
        return self._name


def _results(*inputs: Any, op: _Forms) -> list[Any]:
    return [jax.core.ShapedArray(result.shape, result.dtype) for result in op.results]


def _batch(inputs: Sequence[Any], axes: Sequence[Any], *, op: _Forms) -> tuple[Any, list[int]]:
    return jax.vmap(op.portable, in_axes=tuple(axes))(*inputs), [0] * len(op.results)


def _lower(context: Any, *inputs: Any, op: _Forms) -> Any:
    form = op.portable if context.module_context.lowering_parameters.for_export else op.quick
    return mlir.lower_fun(form, multiple_results=True)(context, *inputs)


# Puts off the choice of a form until it is known whether the program will leave this process.
_either = Primitive(_handler.TARGET)
_either.multiple_results = True
_either.def_impl(lambda *inputs, op: op.portable(*inputs))
_either.def_abstract_eval(_results)
batching.primitive_batchers[_either] = _batch
mlir.register_lowering(_either, _lower)


@functools.lru_cache(maxsize=1024)
def ffi_call(use: Use, shapes: tuple[Any, ...]) -> Any:
    """A function from the input tensors to a list of results with these shapes."""
    forms = _Forms(use, shapes)

    def run(*inputs: Any) -> list[Any]:
        # Effects and meshes are left to the rules that JAX has for its own primitive.
        if forms.has_effect or not jax.sharding.get_abstract_mesh().empty:
            return forms.portable(*inputs)
        return list(_either.bind(*inputs, op=forms))

    run.__name__ = run.__qualname__ = use.op.function
    return jax.jit(run, inline=True)
