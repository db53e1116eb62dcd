"""Operator: the implementation of one name in `torch.ops.opforge`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from opforge import _core, errors
from opforge._bridge import Op, Use
from opforge._tensor import Tensor
from opforge.torch import _cuda, _mutation, _schema, _stateful
from opforge.torch._errors import OpError, translated
from opforge.torch._private import untraced

Runner = Callable[[tuple[Any, ...]], Any]

# Every registered operator, by its OpOverload.
operators: dict[Any, Operator] = {}


class Operator:
    """One PyTorch operator, which serves every version of an op that has the same schema.

    `args` are as the dispatcher gives them: the inputs and then the attrs, without any trailing
    arguments that have their defaults.
    """

    def __init__(self, op: Op) -> None:
        self.num_inputs = len(op.inputs)
        # Whether each input is one tensor that is always given.
        self.has_plain_inputs = not any(a.is_list or a.is_optional for a in op.inputs)
        self.returns_one_tensor = [argument.is_list for argument in op.results] == [False]
        self.op = op
        self.overload: Any = None
        self.public: Any = None  # What users call. For a random op, it draws the seed.
        self.shortcuts: list[_core.TorchShortcut] = []
        self.forget_kernels()

    def serve(self, overload: Any, public: Any) -> None:
        self.overload, self.public = overload, public
        operators[overload] = operators[public] = self
        self.adopt(self.op)

    def adopt(self, op: Op) -> None:
        self.op = op
        self.public.__doc__ = op.wrapper.doc()
        self.forget_kernels()

    def forget_kernels(self) -> None:
        self._runners: dict[Any, Runner] = {}  # By CUDA device, or None.
        for shortcut in self.shortcuts:
            shortcut.use(None)

    @untraced
    def run(self, *args: Any) -> Any:
        """The kernel for tensors on the CPU."""
        try:
            return (self._runners.get(None) or self._add_runner(None))(args)
        except errors.Error as error:
            raise translated(error) from None

    @untraced
    def run_on_gpu(self, *args: Any) -> Any:
        """The kernel for calls with a CUDA tensor. If only attrs are on CUDA, it uses the CPU."""
        device = _cuda.device_of(args[: self.num_inputs])
        key = device if device.type == "cuda" else None
        try:
            return (self._runners.get(key) or self._add_runner(key))(args)
        except errors.Error as error:
            raise translated(error) from None

    def read(
        self,
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        read_tensor: Callable[[torch.Tensor], Any] = _schema.to_array,
    ) -> tuple[list[list[Any]], dict[str, Any]]:
        """Gives a list for each input argument, and the attrs as OpForge takes them."""
        op = self._current()
        inputs, given = op.signature.match(tuple(args), dict(kwargs or {}))
        attrs = {
            attr.name: _schema.from_torch(attr, given[attr.name], read_tensor)
            for attr in op.attrs
            if attr.name in given
        }
        pairs = zip(op.inputs, inputs, strict=True)
        return [argument.group(value) for argument, value in pairs], attrs

    def use(
        self, args: Sequence[Any], read_tensor: Callable[[torch.Tensor], Any] = _schema.to_array
    ) -> tuple[Use, list[torch.Tensor]]:
        """Returns the use of the op for these arguments, and the input tensors."""
        arguments, attrs = self.read(args, None, read_tensor)
        tensors = [tensor for argument in arguments for tensor in argument]
        types = [_schema.type_name(tensor.dtype) for tensor in tensors]
        return self.op.use(map(len, arguments), types, attrs), tensors

    def apply(self, arguments: list[list[Any]], attrs: Sequence[Any]) -> list[Any]:
        """Calls the operator as a step of a gradient: no input changes, and the result is flat."""
        op = self.op
        if not op.has_mutable_inputs:
            return op.flatten(self.overload(*op.ungroup(arguments), *attrs))
        pairs = zip(op.inputs, arguments, strict=True)
        args = op.ungroup([[t.clone() if a.is_mutable else t for t in group] for a, group in pairs])
        return op.flatten(self.overload(*args, *attrs), in_place=True) + _mutation.mutated(op, args)

    def _current(self) -> Op:
        if not self.op.is_current:
            raise OpError(
                f"{self.overload} stands for a version of {self.op.name} that has been unloaded, "
                f"or reloaded with other parameters. Get `{self.op.function}` from its library."
            )
        return self.op

    def _add_runner(self, device: Any) -> Runner:
        op, count = self._current(), self.num_inputs
        gpu = None if device is None else _cuda.Gpu(device)
        kernel = _core.TorchKernel(op.wrapper.layout(with_seed=True), gpu)
        run: Runner = kernel.run
        if gpu is not None:
            run = functools.partial(gpu.run, kernel, op.may_use_default_stream)
        for shortcut in self.shortcuts if gpu is None else ():
            shortcut.use(kernel)

        def prepare_and_run(args: tuple[Any, ...]) -> Any:
            if cannot_repeat:
                _stateful.refuse_recomputation(op)
            return run((*args[:count], *map(_schema.from_torch, op.attrs, args[count:])))

        cannot_repeat = op.is_stateful and bool(op.outputs)
        prepares = cannot_repeat or any(map(_schema.needs_conversion, op.attrs))
        # If two threads get here at once, both use the first thread's runner.
        return self._runners.setdefault(device, prepare_and_run if prepares else run)


def _add_node(overload: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
    """Lets a function from `register_gradient` call operators on the tensors of its graph."""
    if overload not in operators:
        return NotImplemented
    operator = operators[overload]
    if overload is not operator.overload:
        return operator.op.library._op_function(operator.op.function)(*args, **(kwargs or {}))
    return operator.op.call_in_opforge(*operator.read(args, kwargs))


Tensor.__torch_function__ = classmethod(lambda _, *call: _add_node(*call))  # type: ignore[attr-defined]
