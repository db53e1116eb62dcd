"""Extension and Entry: what a plugin says of the functions that its sources bind."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from opforge import _context, _core, errors
from opforge._extension import wire
from opforge._extension.conversions import TypeName, conversion, is_exact
from opforge._wrapper import Wrapper

if TYPE_CHECKING:
    from opforge._library import Library

# The number of outputs for a function that returns a list. Any further results share the last
# output.
_OUTPUTS_FOR_A_LIST = 8


class Parameter(NamedTuple):
    name: str
    type: str
    has_default: bool
    default: Any
    is_keyword_only: bool
    is_written: bool
    in_op: str  # The name of the op's input or attr for this parameter, or "" if it has none.


class Caller(NamedTuple):
    """The state of PyTorch that a function can see. The defaults are for a call from NumPy."""

    requiring: Sequence[int] = ()  # The inputs that require a gradient.
    is_grad_enabled: bool = True
    generator: bytes = b""
    default_type: str = ""
    autocast_type: str = ""  # Set only if the source's autocast kernel is to run.


class Entry:
    """One function, or one overload of it."""

    def __init__(self, extension: Extension, index: int, fields: Mapping[str, Any]) -> None:
        self.extension, self.index = extension, index
        # The namespace in torch.ops. It is empty for a function that pybind11 binds.
        self.space: str = fields["space"]
        self.name: str = fields["name"]
        self.schema: str = fields["schema"]
        self.doc: str = fields["doc"]
        self.parameters = [Parameter(*map(p.get, Parameter._fields)) for p in fields["parameters"]]
        self.results: list[str] = fields["results"]
        self.obstacle: str = fields["obstacle"]
        self.has_autograd: bool = fields["has_autograd"]
        # The device types, such as "cuda", for which the source has an autocast kernel.
        self.autocasts_on: list[str] = fields["autocasts_on"]
        self.has_meta: bool = fields["has_meta"]
        self.has_registered_gradient: bool = fields["has_registered_gradient"]
        self.is_specified: bool = fields["is_specified"]
        self.suggestion: str = fields["suggestion"]
        self.op_function = extension.op_functions.get(fields["op"], "")
        self.is_writer = any(parameter.is_written for parameter in self.parameters)
        is_open = any(result[-1] in "])" or result == "Any" for result in self.results)
        self.num_outputs = _OUTPUTS_FOR_A_LIST if is_open else max(len(self.results), 1)
        self._conversions = [conversion(parameter.type) for parameter in self.parameters]
        self._num_positional = sum(not p.is_keyword_only for p in self.parameters)

    @property
    def has_result_types(self) -> bool:
        """Whether the function has an op whose result types follow from the arguments alone."""
        is_known = (
            self.is_specified or self.has_meta or not any("Tensor" in r for r in self.results)
        )
        return bool(self.op_function) and is_known

    def takes_exactly(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
        """Whether no argument needs converting from a tensor to a number or a list to a tensor."""
        given = dict(zip((p.name for p in self.parameters), args, strict=False), **kwargs)
        return all(is_exact(p.type, given.get(p.name)) for p in self.parameters)

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """Gives a converted value for each parameter."""
        if self.obstacle:
            raise errors.UnimplementedError(f"{self.name} was skipped: {self.obstacle}.")
        if len(args) > self._num_positional:
            raise self._mismatch(
                f"it takes {self._num_positional} by position, but got {len(args)}"
            )
        given, rest = list(args), dict(kwargs)
        for parameter in self.parameters[len(args) :]:
            if parameter.name not in rest and not parameter.has_default:
                raise self._mismatch(f"'{parameter.name}' is missing")
            given.append(rest.pop(parameter.name, parameter.default))
        if rest:
            raise self._mismatch(f"'{next(iter(rest))}' is unknown, or is given twice")
        values: list[Any] = []
        try:
            for convert, value in zip(self._conversions, given, strict=True):
                values.append(convert(value))
        except (TypeError, ValueError):
            name, kind = self.parameters[len(values)][:2]
            found = type(given[len(values)]).__name__
            raise self._mismatch(f"'{name}' must be of type {kind}, but is a {found}") from None
        return values

    def missing_spec(self, purpose: str) -> errors.Error:
        if not self.op_function:
            return errors.UnimplementedError(
                f"{self.name} runs only in eager calls from NumPy and PyTorch, as no op can have "
                f"the signature {self.schema}."
            )
        if self.is_specified:
            return errors.UnimplementedError(
                f"{purpose} needs the op of {self.name}, which has other parameters or results "
                f"than the function. Call the op: opforge.torch.load(module).{self.op_function}."
            )
        return errors.UnimplementedError(
            f"{purpose} needs the types and the shapes of the results of {self.name}, which its "
            "source does not state. Add a file like this to the build, with the right types and "
            f"dimensions:\n\n{self.suggestion}"
        )

    def _mismatch(self, fault: str) -> errors.Error:
        return errors.ArgumentTypeError(f"The arguments do not fit {self.schema}: {fault}.")


class Extension:
    """The functions that one version of a library binds.

    `function` is the Python name of the library's op "Extension>NAME".
    """

    def __init__(self, library: Library, function: str) -> None:
        self.library = library
        self.wrapper = Wrapper(library, function)
        self._function = library._op_function(function)
        prefix = library._options.prefix and library._options.prefix + ">"
        self.op_functions = {
            op.name.removeprefix(prefix): name for name, op in library._ops.items()
        }
        described = self.ask(("describe",))[0]
        names = {number: name for name, number in _core.type_numbers.items()}
        self.type_names: dict[int, str] = {n: names[t] for t, n in described["types"].items()}
        self._scalar_types = {name: number for number, name in self.type_names.items()}
        self.is_random: bool = described["is_random"]
        self.classes: list[str] = described["classes"]
        self.entries = [Entry(self, *pair) for pair in enumerate(described["functions"])]

        # Maps a function's name, its op's Python name and its qualified name to the overloads.
        self.overloads: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self.overloads.setdefault(entry.name, []).append(entry)
        for entry in self.entries:
            self.overloads.setdefault(entry.op_function or entry.name, [entry])
            if entry.space:
                self.overloads[f"{entry.space}::{entry.name}"] = [entry]

        self.constants: dict[str, Any] = described["constants"]
        for name, values, is_exported in described["enums"]:
            kind: Any = enum.IntEnum(name.rpartition(".")[2], values)  # type: ignore[misc]
            self.constants[name] = kind
            scope = name[: name.rfind(".") + 1]
            for key, member in kind.__members__.items() if is_exported else ():
                self.constants[scope + key] = member

    def scalar_type(self, name: str) -> int:
        if name not in self._scalar_types:
            raise errors.ArgumentTypeError(f"PyTorch has no type like {name}.")
        return self._scalar_types[name]

    def request(self, entry: Entry, values: list[Any], caller: Caller | None = None) -> Any:
        """Returns the request for one call."""
        if "ScalarType" in entry.schema:
            values = wire.replaced(values, TypeName, self.scalar_type)
        caller = caller or Caller()
        types = (self.scalar_type(name) if name else None for name in caller[-2:])
        return "call", entry.index, values, (*caller[:-2], *types)

    def ask(
        self,
        request: Any,
        describe: Callable[[Any], Sequence[int]] = tuple,
        arrays: Sequence[Any] = (),
        num_outputs: int = 1,
    ) -> tuple[Any, list[Any]]:
        """Sends a request. Returns the reply, and the byte arrays that its tensors view."""
        data = np.frombuffer(wire.encode(request, describe), np.uint8)
        try:
            with _context.entered(_context.Context()):
                reply, storages, _ = self._function(data, list(arrays), [], num_outputs, 0)
        except errors.Error as error:
            raise self.blamed(error, request) from None
        return wire.decode(reply.tobytes())[0], storages

    def blamed(self, error: errors.Error, request: Any) -> errors.Error:
        """Replaces the name of the op "Extension>NAME" in the error with the function's name."""
        name = self.entries[request[1]].name + ": " if request[0] == "call" else ""
        error.args = (name + error.message.removeprefix(self.wrapper.op.name + ": "),)
        return error

    def skipped_class(self, name: str) -> errors.Error:
        return errors.UnimplementedError(
            f"{name} was skipped: it is a C++ class, and OpForge binds only functions."
        )
