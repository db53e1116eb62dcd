"""The conformance suite's adapter for PyTorch."""

import ml_dtypes
import numpy as np
import opforge.torch
import torch
from opforge._bridge import Op


def to_torch(value):
    """It shares the array's memory and strides, where PyTorch can."""
    if isinstance(value, list):
        return list(map(to_torch, value))
    if value.dtype == object:
        return value
    if any(stride < 0 for stride in value.strides) or not value.flags.writeable:
        value = value.copy()
    if value.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(value.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(value)


def to_numpy(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.detach().numpy()


def spell(kind, value):
    if kind.startswith("list("):
        return [spell(kind[5:-1], item) for item in value]
    if kind == "shape":
        return [-1 if size is None else size for size in value]
    return (
        getattr(torch, value) if kind == "type" else to_torch(value) if kind == "tensor" else value
    )


class Adapter:
    error = RuntimeError
    lacks = frozenset({"string"})

    def __init__(self, plugin):
        self.library = opforge.torch.load(plugin)

    def _apply(self, op, inputs, attrs):
        found = Op.find(op)
        attrs = {a.name: spell(a.kind, attrs[a.name]) for a in found.attrs if a.name in attrs}
        return found.flatten(getattr(self.library, found.function)(*inputs, **attrs))

    def call(self, op, inputs, attrs, result_shapes=None):
        return list(map(to_numpy, self._apply(op, to_torch(inputs), attrs)))

    def gradients(self, op, inputs, attrs, output_gradients):
        inputs = to_torch(inputs)
        xs = [x.requires_grad_() for x in torch.utils._pytree.tree_leaves(inputs)]
        for y, gradient in zip(self._apply(op, inputs, attrs), output_gradients, strict=True):
            if y.requires_grad:
                y.backward(to_torch(gradient), retain_graph=True)
        return [None if x.grad is None else to_numpy(x.grad) for x in xs]
