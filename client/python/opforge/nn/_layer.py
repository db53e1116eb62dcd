"""Layer and Blob."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from opforge import _context, _core, _gradients, errors
from opforge._tensor import Tensor

if TYPE_CHECKING:
    from opforge.nn._net import Net

compiling: ContextVar[Net | None] = ContextVar("compiling", default=None)


@dataclasses.dataclass(frozen=True)
class Blob:
    """A net's input, a layer's output or a parameter. `Net.run` computes its tensors' values."""

    name: str
    value: Tensor
    gradient: Tensor | None
    """The gradient of the loss with respect to the blob, or None if no gradient reaches it."""


class Layer:
    """Maps inputs (bottoms) to outputs (tops), and owns parameters. Subclasses define `forward`.

    `forward(self, *bottoms)` returns a Tensor or several. It runs when the net is compiled, and may
    call ops, other layers and `add_param`. The gradient comes from its ops, unless the class also
    defines `backward(self, inputs, tops, top_gradients)`. There `inputs` are the bottoms and then
    the values of the parameters, and the result has a Tensor or None for each.

    A layer belongs to the first net that uses it, and all its uses share its parameters. `name` is
    the name scope of the parameters. It defaults to the attribute of another layer that this layer
    is assigned to, or else to the first blob that the layer provides, or else to the class name.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    # These are class-level defaults, so that a subclass need not call __init__.
    name = ""
    _built_in: tuple[str, dict[str, Any]] | None = None
    _net: Net | None = None
    _handle: _core.Layer

    def __init__(self, *, name: str = "") -> None:
        self.name = name

    def __setattr__(self, attribute: str, value: Any) -> None:
        if isinstance(value, Layer) and not value.name and attribute.isascii():
            value.name = attribute
        super().__setattr__(attribute, value)

    def __call__(self, *bottoms: Tensor) -> Any:
        """Applies the layer in another layer's `forward`. Returns the top, or a list of tops."""
        net = compiling.get()
        if net is None:
            raise errors.FailedPreconditionError(
                "A layer can be called only in another's `forward`. Add it to a Net, and run that."
            )
        checked = _gradients.checked_tensors(net.graph, bottoms, f"Each bottom of {self._kind}")
        device = _context.current().device
        tops = _gradients.wrapped(net.graph, net._handle.apply(self._join(net), checked, device))
        return tops[0] if len(tops) == 1 else tops

    def add_param(self, name: str, initial_value: Any) -> Tensor:
        """Returns the named parameter's value, creating it on first use. Call it in `forward`."""
        if self._net is None or self._net is not compiling.get():
            raise errors.FailedPreconditionError("Call add_param in the layer's `forward`.")
        graph = self._net.graph
        if not isinstance(initial_value, Tensor):
            initial_value = graph._constant(initial_value, None, None)
        return graph._tensor(self._handle.add_param(name, initial_value, _context.current().device))

    def param(self) -> list[Blob]:
        """Returns the parameters of this layer and its sublayers, once the net is compiled."""
        return [] if self._net is None else self._net._params(self._handle)

    @property
    def _kind(self) -> str:
        name = type(self).__name__
        return name if name.isascii() else "Layer"

    def _join(self, net: Net) -> _core.Layer:
        if self._net is net:
            return self._handle
        if self._net is not None:
            raise errors.InvalidArgumentError(
                f"This {self._kind} belongs to another net. Make a new one."
            )
        is_own = hasattr(self, "forward")
        if is_own == (self._built_in is not None):
            raise errors.ArgumentTypeError(
                f"{self._kind} must define `forward`, and derive from Layer itself."
            )
        kind, settings = self._built_in or (self._kind, {})
        self._handle = net._handle.new_layer(
            self.name, kind, settings, self, is_own, hasattr(self, "backward")
        )
        self._net = net
        net._layers.append(self)
        return self._handle

    def _forward(self, scope: str, device: str, bottoms: list[_core.Output]) -> list[Any]:
        assert self._net is not None
        graph = self._net.graph
        with _gradients.within(graph, scope, device):
            tops = self.forward(*_gradients.wrapped(graph, bottoms))
        return _gradients.checked_tensors(graph, tops, f"What {self._kind}.forward returns")

    def _backward(self, scope: str, device: str, _: None, *tensors: list[Any]) -> list[Any]:
        assert self._net is not None
        graph = self._net.graph
        with _gradients.within(graph, scope, device):
            result = self.backward(*(_gradients.wrapped(graph, part) for part in tensors))
        what = f"What {self._kind}.backward returns"
        return _gradients.checked_tensors(graph, result, what, or_none=True)
