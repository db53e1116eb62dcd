"""The conformance suite's adapter for PyTorch."""

import ml_dtypes
import opforge.torch
import torch
from opforge._bridge import Op
from torch.utils._pytree import tree_leaves, tree_map_only

NOT_IN_NUMPY = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def to_torch(value):
    """It shares the array's memory and strides, where PyTorch can."""
    if isinstance(value, list):
        return list(map(to_torch, value))
    if value is None or value.dtype == object:
        return value
    if any(stride < 0 for stride in value.strides) or not value.flags.writeable:
        value = value.copy()
    if value.dtype.name in NOT_IN_NUMPY:
        bits = torch.from_numpy(value.view(f"int{8 * value.itemsize}"))
        return bits.view(getattr(torch, value.dtype.name))
    return torch.from_numpy(value)


def to_numpy(tensor):
    name = str(tensor.dtype).removeprefix("torch.")
    if name in NOT_IN_NUMPY:
        bits = tensor.view(getattr(torch, f"int{8 * tensor.itemsize}"))
        return bits.numpy().view(getattr(ml_dtypes, name))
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
    lacks = frozenset({"string", "gradients of changes in place"})
    seed = staticmethod(torch.manual_seed)

    def __init__(self, plugin):
        self.library = opforge.torch.load(plugin)

    def _apply(self, op, inputs, attrs):
        found = Op.find(op)
        attrs = {a.name: spell(a.kind, attrs[a.name]) for a in found.attrs if a.name in attrs}
        pairs = list(zip(found.inputs, inputs, strict=False))
        pairs = [
            (a, tree_map_only(torch.Tensor, torch.clone, x) if a.is_mutable else x)
            for a, x in pairs
        ]
        result = getattr(self.library, found.function)(*(x for _, x in pairs), **attrs)
        changed = [x for argument, xs in pairs if argument.is_mutable for x in argument.group(xs)]
        return found.flatten(result, in_place=True) + changed

    def call(self, op, inputs, attrs, result_shapes=None):
        return list(map(to_numpy, self._apply(op, to_torch(inputs), attrs)))

    def gradients(self, op, inputs, attrs, output_gradients):
        inputs = to_torch(inputs)
        xs = [x.requires_grad_() for x in tree_leaves(inputs) if x is not None]
        for y, gradient in zip(self._apply(op, inputs, attrs), output_gradients, strict=True):
            if y.requires_grad:
                y.backward(to_torch(gradient), retain_graph=True)
        return [None if x.grad is None else to_numpy(x.grad) for x in xs]
