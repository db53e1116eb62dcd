"""An extension's TORCH_LIBRARY operators, under their own namespace in `torch.ops`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from opforge._extension import Entry, Function
from opforge.torch import _direct_call, _extension_calls, _private
from opforge.torch._errors import OpError
from opforge.torch._private import tree_leaves, untraced


def _tensors(args: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)]


class _Operator:
    def __init__(self, entry: Entry, function: Function) -> None:
        self.outline, self.function = _outline(entry), function
        self.library = torch.library.Library(entry.space, "FRAGMENT")
        # If the schema marks no alias, TorchScript must assume that the operator may write to any
        # argument.
        analysis = "" if "Tensor(" in entry.schema else "CONSERVATIVE"
        self.library.define(entry.schema, analysis, tags=torch.Tag.pt2_compliant_tag)
        if entry.is_specified or entry.has_meta:
            self.library.impl(entry.name, untraced(self._decompose), "CompositeImplicitAutograd")
            self._has_backend = False
            return

        # The extension's Python code may register its own fake kernel and gradient for the
        # operator.
        self._was_traced = False
        self.library.impl(entry.name, untraced(self._run), "CompositeExplicitAutograd")
        if entry.has_autograd:
            self.library.impl(entry.name, untraced(self._record), "Autograd", with_keyset=True)
        if entry.results and not entry.is_writer and "." not in entry.name:
            packet = getattr(getattr(torch.ops, entry.space), entry.name)
            _private.wrap_calls(packet, self._noticing_traces)
            _private.keep_in_order(packet.default)

    def _decompose(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the function, as the operator's composite kernel.

        PyTorch ignores `register_autograd` unless the operator has a kernel for the device. So once
        a gradient has been registered, this method registers itself for the CPU and CUDA too.
        """
        if self._has_backend or not _private.has_autograd_kernel(self._overload()):
            return self.function.run(*args, **kwargs)
        self._has_backend = True
        for device in ("CPU", "CUDA"):
            self.library.impl(self._overload(), untraced(self._decompose), device)
        return self._overload()(*args, **kwargs)

    def _overload(self) -> Any:
        entry = self.function.overloads()[0]
        name, _, overload = entry.name.partition(".")
        return getattr(getattr(getattr(torch.ops, entry.space), name), overload or "default")

    def _record(self, keys: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs the operator's autograd kernel.

        The gradient that the source defines needs real tensors, so it cannot be traced without a
        spec.
        """
        tensors = _tensors((args, kwargs))
        is_wanted = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        if is_wanted or not any(map(_extension_calls.is_traced, tensors)):
            return self._run(*args, **kwargs)
        return _private.redispatch(self._overload(), keys, args, **kwargs)

    def _noticing_traces(self, call: Callable[..., Any]) -> Callable[..., Any]:
        @untraced
        def call_and_notice(*args: Any, **kwargs: Any) -> Any:
            tensors = _tensors(args)
            is_fake = any(map(_private.is_fake, tensors))
            if is_fake and _direct_call.autocast_type(self.function.overloads()[0], tensors):
                raise NotImplementedError("An extension's autocast kernel cannot be traced.")
            result = call(*args, **kwargs)
            self._was_traced |= is_fake
            return result

        return call_and_notice

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the function, as the operator's kernel for every device.

        Compiled code may reorder a write that the schema does not declare. So once the operator has
        been traced, a write to an argument is an error.
        """
        entry, tensors = self.function.overloads()[0], _tensors((args, kwargs))
        if any(map(_extension_calls.is_traced, tensors)):
            if entry.results:
                # PyTorch treats NotImplementedError as a missing fake kernel, and breaks the graph.
                raise NotImplementedError(entry.missing_spec("Tracing").message)
            return None
        before = list(map(_direct_call.bytes_of, tensors)) if self._was_traced else []
        result = self.function.run(*args, **kwargs)
        if not all(map(torch.equal, before, map(_direct_call.bytes_of, tensors))):
            raise OpError(
                f"{entry.name} writes to an argument, which its schema does not say, so compiled "
                "code could lose the write. Add a file like this to the build, and declare that "
                f"input as mutable:\n\n{entry.suggestion}"
            )
        return result


def _outline(entry: Entry) -> tuple[Any, ...]:
    return entry.schema, entry.has_autograd, entry.is_specified or entry.has_meta


_operators: dict[str, _Operator] = {}


def define(entry: Entry) -> None:
    """Defines the function's operator in `torch.ops`.

    A later build with the same schema takes over the existing operator, which keeps the fake kernel
    and the gradient that Python code has registered for it.
    """
    name = f"{entry.space}::{entry.name}"
    function = Function(entry.extension.library, name, "torch")
    if name in _operators and _operators[name].outline != _outline(entry):
        _private.destroy(_operators.pop(name).library)
    if name in _operators:
        _operators[name].function = function
    else:
        _operators[name] = _Operator(entry, function)
