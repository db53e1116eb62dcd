"""Defining ops in `torch.library`, and keeping them up to date across reloads."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from opforge import _core
from opforge._bridge import NUMERIC_TYPES, Bridge, Names, Op
from opforge._extension import Entry, Extension, Function
from opforge.torch import (
    _autocast,
    _extension_calls,
    _extension_ops,
    _mutation,
    _numbers,
    _plain_calls,
    _private,
    _random,
    _schema,
    _shortcut,
    _stateful,
    _vmap,
    _whole_gradient,
)
from opforge.torch._autograd import Recorder
from opforge.torch._fake import fake_kernel
from opforge.torch._operator import Operator, operators
from opforge.torch._private import untraced

# This dispatch key covers all devices, and also ops that have no input to take a device from.
_EVERY_BACKEND = "CompositeExplicitAutograd"
_MAPPED = "FuncTorchBatched"  # The dispatch key of torch.vmap.


class PyTorch(Bridge):
    name = "PyTorch"
    framework = "torch"
    types = NUMERIC_TYPES

    def __init__(self) -> None:
        super().__init__()
        self._ops = torch.library.Library("opforge", "FRAGMENT")
        self._gradients = torch.library.Library("opforge_gradient", "FRAGMENT")
        self._names = Names()
        self._operators: dict[str, Operator] = {}

    def make_function(self, op: Op) -> Callable[..., Any]:
        stem = _core.torch_operator_name(op.library._options.prefix, op.function)
        kinds = tuple(attr.kind for attr in op.attrs)
        signature = _schema.schema(op), op.is_stateful, op.is_random, kinds
        name, is_new = self._names.claim(op.name, signature, stem)
        if is_new:
            self._operators[name] = self._define(name, op)
        else:
            self._operators[name].adopt(op)
        _distinguish_in_compile_caches(op)
        function: Callable[..., Any] = self._operators[name].public
        return function

    def adapted(self, op: Op) -> Callable[..., Any]:
        return functools.partial(_plain_calls.call, self.function(op.name), op)

    def adopt_extension(self, extension: Extension) -> None:
        super().adopt_extension(extension)
        for entry in extension.entries:
            if entry.space and entry.schema and not entry.obstacle:
                _extension_ops.define(entry)
            if entry.has_meta and not (entry.is_specified or entry.is_writer) and entry.op_function:
                # The op's kernel notices a write that the schema hides, so it must always run.
                _private.keep_in_order(
                    self.function(Op.named(extension.library, entry.op_function).name)
                )

    def call_extension(self, entry: Entry, values: list[Any], given: list[Any]) -> Any:
        return _extension_calls.call(entry, values, given)

    def compilable(self, function: Function) -> Callable[..., Any]:
        """Returns what `torch.compile` traces instead of an extension's function."""
        return _extension_calls.compilable(function)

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
        if _private.has_dynamo():
            torch.compiler.reset()

    def _define(self, name: str, op: Op) -> Operator:
        operator = Operator(op)
        recorder = Recorder(self, operator, self._define_gradient(name, operator))

        def wrap(call: Callable[..., Any]) -> Any:
            call = _numbers.refusing_learned_attrs(op, call)
            if _numbers.may_take_numbers(op):
                call = untraced(_numbers.accepting_numbers(op, lambda: operator.op, call))
            if not _shortcut.suits(op):
                return call
            record = None if op.has_mutable_inputs or not op.outputs else recorder.record_plain
            operator.shortcuts.append(_shortcut.make(call, record))
            return operator.shortcuts[-1].function()

        tags = [torch.Tag.pt2_compliant_tag, torch.Tag.nondeterministic_seeded]
        self._ops.define(
            name + _schema.schema(op), tags=tags[: 1 + (op.is_stateful or op.is_random)]
        )
        _private.wrap_calls(getattr(torch.ops.opforge, name), wrap)
        overload = public = getattr(torch.ops.opforge, name).default
        if op.is_random:
            seeded = f"_seeded_{name}"
            self._ops.define(
                seeded + _schema.schema(op, with_seed=True), tags=tags[: 1 + op.is_stateful]
            )
            overload = getattr(torch.ops.opforge, seeded).default
            kernel = _random.seeding(overload, len(op.declared_inputs))
            for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
                self._ops.impl(public, untraced(kernel), key)
        operator.serve(overload, public)
        self._implement(operator, recorder.kernel)
        return operator

    def _implement(self, operator: Operator, autograd_kernel: Callable[..., Any]) -> None:
        op, overload = operator.op, operator.overload
        self._ops.impl(overload, operator.run, _EVERY_BACKEND)
        self._ops.impl(overload, operator.run_on_gpu, "CUDA")
        for device in ("cpu", "cuda"):
            self._ops.impl(
                overload, untraced(_autocast.kernel(operator, device)), f"Autocast{device.upper()}"
            )
        torch.library.register_fake(overload, fake_kernel(operator), lib=self._ops)
        if op.has_mutable_inputs:
            for key in ("Negative", "Conjugate"):
                self._ops.impl(overload, _mutation.resolving(op, overload), key)
        if op.outputs:
            self._ops.impl(overload, _vmap.kernel(overload, _vmap.rule(operator)), _MAPPED)
        if op.is_stateful or not op.outputs:
            _private.keep_in_order(overload)
            autograd_kernel = _stateful.saving_results(autograd_kernel)
        self._ops.impl(overload, untraced(autograd_kernel), "Autograd", with_keyset=True)

    def _define_gradient(self, name: str, operator: Operator) -> Any:
        library = self._gradients
        library.define(name + _whole_gradient.schema(operator.op))
        overload = getattr(torch.ops.opforge_gradient, name).default
        run = functools.partial(untraced(_whole_gradient.run), self, operator)
        library.impl(name, run, _EVERY_BACKEND)
        kernel = untraced(_whole_gradient.autograd_kernel(overload))
        library.impl(name, kernel, "Autograd", with_keyset=True)
        torch.library.register_fake(overload, _whole_gradient.fake, lib=library)
        library.impl(name, _vmap.kernel(overload, _vmap.looping_rule(overload)), _MAPPED)
        return overload


def _distinguish_in_compile_caches(op: Op) -> None:
    """Tags PyTorch's disk caches with the plugin's digest, as a rebuilt op keeps its name."""
    config: Any = torch.compiler.config
    digest = op.library._handle.digest
    if digest and digest not in config.cache_key_tag:
        config.cache_key_tag += f" opforge:{digest}"


bridge = PyTorch()
