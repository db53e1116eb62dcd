"""Net, and the optimizers."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from opforge import _context, _core, _files, _gradients, errors
from opforge._graph import Graph, Operation
from opforge._session import Session
from opforge._tensor import Tensor
from opforge.nn._layer import Blob, Layer, compiling

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Feeds = Mapping[Any, Any]
Names = str | Sequence[str]
Path = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True)
class SGD:
    """Gradient descent, with momentum if `momentum` is above 0."""

    learning_rate: float
    momentum: float = 0.0
    nesterov: bool = False


@dataclasses.dataclass(frozen=True)
class Adam:
    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8


class Net:
    """Layers joined by the names of blobs, compiled to one graph, with a session that runs it.

    Add inputs and layers, then `compile`. Feeds are keyed by blob name. `seed` decides the initial
    values of the built-in layers' parameters. Only `run` may be called from several threads at
    once.
    """

    def __init__(self, seed: int = 0) -> None:
        errors._check_int("seed", seed, bits=64)
        self.graph = Graph()
        self._handle = _core.Net(self.graph._handle, seed)
        self._layers: list[Layer] = []
        self._session: Session | None = None
        self._results: list[Tensor] = []  # The loss, and the parameters' gradients.
        self._update: Operation | None = None
        self._executed: dict[Tensor, Any] = {}  # Kept from `execute` until `update`.

    def add_input(
        self,
        name: str,
        dtype: DTypeLike,
        shape: Sequence[int | None] | None,
        *,
        needs_gradient: bool = False,
    ) -> None:
        """Adds an input blob, which each run feeds. A size of None may differ from run to run."""
        self._handle.add_input(name, dtype, shape, needs_gradient)

    def add_layer(self, layer: Layer, needs: Names, provides: Names) -> None:
        """Adds a layer, in any order. A layer that is added twice shares its parameters.

        Within `with opforge.device(...)`, the layer goes to that device, with its parameters,
        gradients and updates.
        """
        if not isinstance(layer, Layer):
            raise errors.ArgumentTypeError(f"Expected a Layer, but got {layer!r}.")
        bottoms, tops = (tuple(_gradients.as_list(part)) for part in (needs, provides))
        self._handle.add_layer(layer._join(self), bottoms, tops, _context.current().device)

    def compile(
        self, optimizer: SGD | Adam | None = None, *, loss: str = "", **session_options: Any
    ) -> None:
        """Builds the graph, and initialises the variables that have no value.

        The loss is the blob that `loss` names, or else "loss". A net for inference needs neither a
        loss nor an optimizer. Other keywords, such as `num_threads`, are passed to `Session`.
        """
        if not isinstance(optimizer, SGD | Adam | None):
            raise errors.ArgumentTypeError(f"Expected nn.SGD or nn.Adam, but got {optimizer!r}.")
        kind = "" if optimizer is None else "SGD" if isinstance(optimizer, SGD) else "Adam"
        settings = {} if optimizer is None else dataclasses.asdict(optimizer)
        # Check the options before the net is changed.
        Session(self.graph, **session_options).close()
        token = compiling.set(self)
        try:
            overrides = _gradients.overrides_for(self.graph, {})
            results, init, update = self._handle.compile(loss, kind, settings, overrides)
        finally:
            compiling.reset(token)
        # The graph names its devices only now, and a session finds devices when it is created.
        session = Session(self.graph, **session_options)
        session.run(self.graph._operation(init))
        self._results = _gradients.wrapped(self.graph, results)
        self._update = None if update is None else self.graph._operation(update)
        self._session = session

    @property
    def session(self) -> Session:
        if self._session is None:
            raise errors.FailedPreconditionError("The net is not compiled. Call `compile` first.")
        return self._session

    def run(self, fetches: Any, feeds: Feeds | None = None) -> Any:
        """Computes a blob by name, a Tensor, or a list of either. No parameter changes."""
        if isinstance(fetches, list | tuple):
            return self.session.run([self._tensor(fetch) for fetch in fetches], feeds)
        return self.session.run(self._tensor(fetches), feeds)

    def execute(self, feeds: Feeds | None = None) -> float:
        """Does the forward and the backward pass, keeps the gradients, and returns the loss."""
        session = self.session
        if not self._results:
            raise errors.FailedPreconditionError("The net was compiled without a loss.")
        self._executed = {}
        values = session.run(self._results, feeds)
        self._executed = dict(zip(self._results, values, strict=True))
        return float(values[0])

    def update(self, settings: Feeds | None = None) -> None:
        """Applies the last `execute`'s gradients, once. `settings` may feed "learning_rate"."""
        update = self._update_node()
        if not self._executed:
            raise errors.FailedPreconditionError("There are no gradients. Call `execute` first.")
        self.session.run(update, {**self._executed, **(settings or {})})
        self._executed = {}

    def step(self, feeds: Feeds | None = None) -> float:
        """Does `execute` and `update` in one run, and returns the loss."""
        update = self._update_node()
        self._executed = {}
        return float(self.session.run((self._results[0], update), feeds)[0])

    def blob(self, name: str) -> Blob:
        return self._blob(self._handle.find_blob(name))

    def param(self) -> list[Blob]:
        """Returns the parameters, named as in "conv1/weight"."""
        return self._params(None)

    def set_param(self, name: str, value: Any) -> None:
        node = self._handle.find_blob(name)[-1]
        if node is None:
            raise errors.InvalidArgumentError(f"Blob {name!r} is not a parameter.")
        assign = self.graph._operation(node)
        self.session.run(assign, {assign.inputs[1]: value})

    def save(self, path: Path) -> None:
        """Saves the parameters and the optimizer's state, as safetensors."""
        _files.save_variables(self.session, path)

    def restore(self, path: Path) -> None:
        _files.restore_variables(self.session, path)

    def export(self, path: Path, blobs: Names) -> None:
        """Saves a graph of only what these blobs need, with the parameters as constants."""
        outputs = [self._tensor(name) for name in _gradients.as_list(blobs)]
        frozen = Graph()
        frozen._handle = _core.freeze(self.graph._handle, self.session._open_handle(), outputs)
        _files.save_graph(frozen, path)

    def _update_node(self) -> Operation:
        if self.session and self._update is not None:
            return self._update
        raise errors.FailedPreconditionError("The net was compiled without an optimizer.")

    def _tensor(self, fetch: Any) -> Any:
        return self.blob(fetch).value if isinstance(fetch, str) else fetch

    def _params(self, layer: _core.Layer | None) -> list[Blob]:
        return [self._blob(param) for param in self._handle.params(layer)]

    def _blob(self, fields: tuple[Any, ...]) -> Blob:
        return Blob(fields[0], *_gradients.wrapped(self.graph, fields[1:3]))
