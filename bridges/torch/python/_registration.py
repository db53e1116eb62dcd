"""Defining ops in `torch.library`, and keeping them right across reloads."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge._bridge import NUMERIC_TYPES, Bridge, Names, Op
from opforge.torch import _numbers, _random, _schema, _stateful, _whole_gradient
from opforge.torch._autograd import autograd_kernel
from opforge.torch._dynamo import untraced
from opforge.torch._fake import fake_kernel
from opforge.torch._operator import Operator, operators
from opforge.torch._vmap import batching_rule

# For all devices, and for ops with no input to take a device from.
_EVERY_BACKEND = "CompositeExplicitAutograd"


class PyTorch(Bridge):
    name = "PyTorch"
    types = NUMERIC_TYPES

    def __init__(self) -> None:
        super().__init__()
        self._ops = torch.library.Library("opforge", "FRAGMENT")
        self._gradients = torch.library.Library("opforge_gradient", "FRAGMENT")
        self._names = Names()
        self._operators: dict[str, Operator] = {}

    def make_function(self, op: Op) -> Callable[..., Any]:
        stem = "_".join(filter(None, [op.library._options.prefix, op.function]))
        # torch.ops.opforge.name is the namespace's own name.
        stem += "_op" * (stem == "name")
        kinds = tuple(attr.kind for attr in op.attrs)
        signature = _schema.schema(op, op.inputs), op.is_stateful, kinds
        name, is_new = self._names.claim(op.name, signature, stem)
        if is_new:
            self._operators[name] = self._define(name, op)
        else:
            self._operators[name].adopt(op)
        _distinguish_in_compile_caches(op)
        function: Callable[..., Any] = self._operators[name].public
        return function

    def make_picklable(self, function: Any, reduction: tuple[Any, ...]) -> Callable[..., Any]:
        if function not in operators:
            return super().make_picklable(function, reduction)
        function.__reduce_ex__ = lambda protocol: reduction
        return function  # type: ignore[no-any-return]

    def retire(self, ops: Sequence[Op]) -> None:
        for operator in self._operators.values():
            if operator.op in ops:
                operator.forget_kernels()
        # Compiled code has the old shape rules and gradients built in.
        if "torch._dynamo" in sys.modules:
            torch.compiler.reset()

    def _define(self, name: str, op: Op) -> Operator:
        tags = [torch.Tag.pt2_compliant_tag]
        tags += [torch.Tag.nondeterministic_seeded] * (op.is_stateful or op.is_random)
        self._ops.define(name + _schema.schema(op, op.declared_inputs), tags=tags)
        packet = getattr(torch.ops.opforge, name)
        if _numbers.may_take_numbers(op):
            # This changes their hashes, so it comes before either is the key of anything.
            for callee in (packet.default, packet):
                call = _numbers.accepting_numbers(op, lambda: self._operators[name].op, callee._op)
                callee._op = untraced(call)
        if not op.is_random:
            return self._implement(name, op)

        seeded = f"_seeded_{name}"
        self._ops.define(seeded + _schema.schema(op, op.inputs), tags=tags[: 1 + op.is_stateful])
        operator = self._implement(seeded, op)
        kernel = _random.seeding(operator.overload, len(op.declared_inputs))
        self._ops.impl(name, untraced(kernel), "CompositeImplicitAutograd")
        operator.public = packet.default
        operator.adopt(op)
        operators[operator.public] = operator
        return operator

    def _implement(self, name: str, op: Op) -> Operator:
        operator = Operator(getattr(torch.ops.opforge, name).default, op)
        self._ops.impl(name, operator.run, _EVERY_BACKEND)
        self._ops.impl(name, operator.run_on_gpu, "CUDA")
        torch.library.register_fake(operator.overload, fake_kernel(operator), lib=self._ops)
        if op.results:
            rule = untraced(batching_rule(operator.overload))
            torch.library.register_vmap(operator.overload, rule, lib=self._ops)
        kernel = autograd_kernel(self, operator, self._define_gradient(name, operator))
        if op.is_stateful or not op.outputs:
            _stateful.keep_in_order(operator.overload)
            kernel = _stateful.saving_results(kernel)
        self._ops.impl(name, untraced(kernel), "Autograd", with_keyset=True)
        return operator

    def _define_gradient(self, name: str, operator: Operator) -> Any:
        library = self._gradients
        library.define(name + _whole_gradient.schema(operator.op))
        overload = getattr(torch.ops.opforge_gradient, name).default
        run = functools.partial(untraced(_whole_gradient.run), self, operator)
        library.impl(name, run, _EVERY_BACKEND)
        kernel = untraced(_whole_gradient.autograd_kernel(overload))
        library.impl(name, kernel, "Autograd", with_keyset=True)
        torch.library.register_fake(overload, _whole_gradient.fake, lib=library)
        torch.library.register_vmap(overload, batching_rule(overload), lib=library)
        return overload


def _distinguish_in_compile_caches(op: Op) -> None:
    """PyTorch's caches on disk know an operator by its name, which a rebuilt plugin keeps."""
    config: Any = torch.compiler.config
    digest = op.library._handle.digest
    if digest and digest not in config.cache_key_tag:
        config.cache_key_tag += f" opforge:{digest}"


bridge = PyTorch()
