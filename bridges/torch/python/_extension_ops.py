"""An extension's TORCH_LIBRARY operators, under their own namespace in `torch.ops`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from opforge._extension import Entry, Function
from opforge.torch import _extension_calls, _private
from opforge.torch._errors import OpError, translated
from opforge.torch._private import tree_leaves, untraced


def _tensors(args: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)]


def _bytes(tensor: Any) -> Any:
    return tensor.detach().clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


class _Operator:
    def __init__(self, entry: Entry, function: Function) -> None:
        self.outline, self.function = _outline(entry), function
        self.library = torch.library.Library(entry.space, "FRAGMENT")
        # TorchScript must take an operator whose schema marks no alias to write to any argument.
        analysis = "" if "Tensor(" in entry.schema else "CONSERVATIVE"
        self.library.define(entry.schema, analysis, tags=torch.Tag.pt2_compliant_tag)
        if entry.has_autograd or entry.is_specified or entry.has_meta:
            self.library.impl(entry.name, untraced(self._decompose), "CompositeImplicitAutograd")
            return

        # The extension's Python may give the operator a fake kernel and a gradient of its own.
        self._was_traced = False
        self.library.impl(entry.name, untraced(self._run), "CompositeExplicitAutograd")
        if entry.results and not entry.is_writer and "." not in entry.name:
            packet = getattr(getattr(torch.ops, entry.space), entry.name)
            _private.wrap_calls(packet, self._noticing_traces)
            _private.keep_in_order(packet.default)

    def _decompose(self, *args: Any, **kwargs: Any) -> Any:
        return self.function.run(*args, **kwargs)

    def _noticing_traces(self, call: Callable[..., Any]) -> Callable[..., Any]:
        @untraced
        def call_and_notice(*args: Any, **kwargs: Any) -> Any:
            result = call(*args, **kwargs)
            self._was_traced |= any(
                isinstance(x, torch.Tensor) and _private.is_fake(x) for x in args
            )
            return result

        return call_and_notice

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        """Compiled code may reorder a write that the schema hides, so then a write is an error."""
        entry, tensors = self.function.overloads()[0], _tensors((args, kwargs))
        if any(map(_extension_calls.is_traced, tensors)):
            if entry.results:
                raise translated(entry.missing_spec("Tracing"))
            return None
        before = list(map(_bytes, tensors)) if self._was_traced else []
        result = self.function.run(*args, **kwargs)
        if not all(map(torch.equal, before, map(_bytes, tensors))):
            raise OpError(
                f"{entry.name} writes to an argument, which its schema does not say, so compiled "
                "code could lose the write. Add a file like this to the build, and declare that "
                f"input as mutable:\n\n{entry.suggestion}"
            )
        return result


def _outline(entry: Entry) -> tuple[Any, ...]:
    return entry.schema, entry.has_autograd or entry.is_specified or entry.has_meta


_operators: dict[str, _Operator] = {}


def define(entry: Entry) -> None:
    """A later build with the same schema takes the operator over, with all that Python has added."""
    name = f"{entry.space}::{entry.name}"
    function = Function(entry.extension.library, name, "torch")
    if name in _operators and _operators[name].outline != _outline(entry):
        _private.destroy(_operators.pop(name).library)
    if name in _operators:
        _operators[name].function = function
    else:
        _operators[name] = _Operator(entry, function)
