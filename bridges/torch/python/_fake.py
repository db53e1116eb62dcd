"""An op's shape rule as its fake kernel, which PyTorch traces with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from opforge import _core, errors
from opforge._bridge import Shape, SizeAlgebra, Use
from opforge.torch import _cuda, _mutation, _private, _schema, _symbols
from opforge.torch._errors import translated
from opforge.torch._operator import Operator


class _SymInts(SizeAlgebra):
    def depend_on(self, attrs: Sequence[str]) -> None:
        _symbols.specialize(self.attrs, attrs)

    def merge(self, a: Any, b: Any) -> Any:
        _private.check(a == b)
        return a

    def minimum(self, a: Any, b: Any) -> Any:
        return torch.sym_min(a, b)

    def maximum(self, a: Any, b: Any) -> Any:
        return torch.sym_max(a, b)

    def from_data(self) -> Any:
        return torch.library.get_ctx().new_dynamic_size()


def has_no_values(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_meta or _private.is_fake(tensor))


def reading_as(fill: int) -> Callable[[torch.Tensor], Any]:
    """Returns a reader of tensor attrs. In a trace the elements are unknown, so it uses `fill`."""

    def read(tensor: torch.Tensor) -> Any:
        if not has_no_values(tensor):
            return _schema.to_array(tensor)
        dtype = _core.as_dtype(_schema.type_name(tensor.dtype))
        return np.full(specialized(tensor.shape), fill, dtype)

    return read


def specialized(shape: Sequence[Any]) -> tuple[int, ...]:
    """Returns the concrete sizes of this trace. The compiled code is then valid only for them."""
    return tuple(map(int, shape))


def _output_shapes(use: Use, tensors: Sequence[torch.Tensor], symbols: dict[str, Any]) -> list[Any]:
    shapes: list[Shape] = [tuple(tensor.shape) for tensor in tensors]
    if None in use.infer(shapes):
        shapes = [specialized(tensor.shape) for tensor in tensors]
    for name, shape in zip(use.output_names(), use.infer(shapes), strict=True):
        if shape is None:
            raise errors.UnimplementedError(
                f"{use.op.name}: PyTorch cannot trace the op, as its shape rule does not give the "
                f"rank of output '{name}'. Give the output dimensions in its spec, with ? for a "
                "size that depends on the data, or set its shape in a shape function"
            )
    return use.infer(shapes, algebra=_SymInts(symbols))


def _check_attr_values_do_not_matter(operator: Operator, args: Sequence[Any]) -> None:
    def infer(fill: int) -> list[Shape]:
        use, tensors = operator.use(args, reading_as(fill))
        return use.infer([(None,) * tensor.dim() for tensor in tensors])

    if any(attr.element_kind == "tensor" for attr in operator.op.attrs) and infer(1) != infer(2):
        raise errors.UnimplementedError(
            f"{operator.op.name}: PyTorch cannot trace the op, as its shape rule reads the "
            "elements of a tensor attr. Make that attr a list(int) or a shape"
        )


def fake_kernel(operator: Operator) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        if any(attr.element_kind in ("float", "double") for attr in operator.op.attrs):
            _private.fix_guarded_floats()
        try:
            if operator.op.has_mutable_inputs:
                _mutation.check_traceable(operator.op)
            _check_attr_values_do_not_matter(operator, args)
            use, tensors = operator.use(args, reading_as(1))
            shapes = _output_shapes(use, tensors, _symbols.symbolic_attrs(use.op, args))
        except errors.Error as error:
            raise translated(error) from None
        device = _cuda.device_of(tensors)
        outputs = list(zip(shapes, use.output_types, strict=True))
        del outputs[len(outputs) - len(use.mutated_inputs()) :]
        results = (torch.empty(s, dtype=_schema.DTYPES[t], device=device) for s, t in outputs)
        result = use.pack(results, in_place=True)
        return tuple(result) if isinstance(result, tuple) else result

    return run
