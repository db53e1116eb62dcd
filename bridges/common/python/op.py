"""Op: one version of a registered op, as a bridge sees it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from opforge import _core, _library, _parameters, _wrapper, errors
from opforge._bridge.use import Use

NUMERIC_TYPES = frozenset(_core.type_numbers) - {"string", "resource"}
DIFFERENTIABLE_TYPES = frozenset(n for n in NUMERIC_TYPES if "float" in n or "complex" in n)


class Argument(NamedTuple):
    name: str
    python_name: str
    spec: str
    is_list: bool
    is_ref: bool
    dtype: str | None  # None if an attr gives it.
    type_attr: str | None
    type_list_attr: str | None
    length_attr: str | None
    types: tuple[str, ...]  # Every type that the argument may have.
    is_optional: bool = False
    is_mutable: bool = False  # An input that the op changes, or the output that is its new value.
    dims: str = ""  # As in "[B, N]"; empty if the spec has none.

    def group(self, value: Any) -> list[Any]:
        """Converts the value that a function takes or returns for the argument to a tensor list."""
        return (
            list(value) if self.is_list else [] if self.is_optional and value is None else [value]
        )

    def ungroup(self, tensors: Sequence[Any]) -> Any:
        return list(tensors) if self.is_list else tensors[0] if tensors else None


# To a bridge, the seed of a random op is one more input.
_SEED = Argument(
    _wrapper.SEED, _wrapper.SEED, "", False, False, "int32", None, None, None, ("int32",), True
)


class Attr(NamedTuple):
    name: str
    python_name: str
    spec: str
    element_kind: str
    is_list: bool
    has_default: bool
    default: Any

    @property
    def kind(self) -> str:
        """The kind as a spec spells it, as in "int" or "list(int)"."""
        return f"list({self.element_kind})" if self.is_list else self.element_kind


# The ops that have been looked up and are still current, by name.
_current: dict[str, Op] = {}


class Op:
    """One version of an op. A reload of the op or its kernels makes a new Op."""

    def __init__(self, library: _library.Library, function: str) -> None:
        self.library = library
        self.function = function
        self.wrapper = _wrapper.Wrapper(library, function)
        self._identity = library._find_op_and_providers(function)
        view = self._identity[0]
        self.name = library._registered_name(view)
        self.is_stateful = view.is_stateful
        self.is_random = view.is_random
        self.is_batchable = view.is_batchable
        self.is_from_function = view.is_from_function
        self.num_without_default = view.num_without_default

        inputs, outputs, attrs = _core.describe_types(self.name)
        attr_names = [fields[1] for fields in view.attrs()]

        def argument(named: _parameters.Argument, typed: Any) -> Argument:
            is_ref, dtype, *indices = typed
            types = (dtype,) if dtype else attrs[max(indices[:2])][1] or tuple(_core.type_numbers)
            names = named.name, named.python_name, named.spec
            by_type, by_types, by_length = (attr_names[i] if i >= 0 else None for i in indices)
            by = by_type, by_types, by_length
            plain = Argument(*names, named.is_list, is_ref, dtype, *by, types)
            return plain._replace(
                is_optional=named.is_optional, is_mutable=named.is_mutable, dims=named.dims
            )

        self.declared_inputs = list(map(argument, _parameters.inputs_of(view), inputs))
        self.inputs = self.declared_inputs + [_SEED] * self.is_random
        self.outputs = list(map(argument, _parameters.outputs_of(view), outputs))
        # The outputs that are not the new values of mutable inputs.
        self.results = [output for output in self.outputs if not output.is_mutable]
        # The attrs that a caller can set, with the required attrs first.
        self.attrs = [
            Attr(
                *(attr.name, attr.python_name, attr.spec, _core.attr_kinds[attr.kind]),
                *(attr.is_list, attr.has_default, attrs[index][0]),
            )
            for index, attr in _parameters.settable_attrs_of(view).items()
        ]

    @staticmethod
    def find(name: str) -> Op:
        """Returns the op with a registered name, as in "prefix>ZeroOut"."""
        if op := _current.get(name):
            return op
        _library.standard_library()
        with _library.lock:
            for library in _library.loaded.values():
                for function, view in library._ops.items():
                    if name.endswith(view.name) and library._registered_name(view) == name:
                        return Op.named(library, function)
        raise errors.UnknownOpError(f"No library that is loaded has the op {name!r}.")

    @staticmethod
    def named(library: _library.Library, function: str) -> Op:
        """Returns the library's op with a function name, as in "zero_out"."""
        with _library.lock:
            name = library._registered_name(library._find_op(function))
            return _current.get(name) or _current.setdefault(name, Op(library, function))

    @staticmethod
    def of(library: _library.Library) -> list[Op]:
        with _library.lock:
            return [Op.named(library, function) for function in library._ops]

    @property
    def is_current(self) -> bool:
        return _current.get(self.name) is self

    @property
    def can_reload(self) -> bool:
        """False for a standard op."""
        return bool(self.library._handle.digest)

    @property
    def may_use_default_stream(self) -> bool:
        """False if its GPU kernels are OpForge's own: a standard op's, or a function's."""
        return self.can_reload and not self.is_from_function

    @functools.cached_property
    def signature(self) -> _core.FunctionSignature:
        """The signature is made on first use, because that is when a deprecated op should warn."""
        return _core.FunctionSignature(self.wrapper.layout(with_seed=True))

    @functools.cached_property
    def declared_signature(self) -> _core.FunctionSignature:
        """The signature that users call, which has no parameter for a seed."""
        return _core.FunctionSignature(self.wrapper.layout()) if self.is_random else self.signature

    @functools.cached_property
    def in_place_tuple_type(self) -> Any:
        """The named tuple for several results."""
        return self.wrapper.layout().in_place_tuple_type

    @property
    def has_mutable_inputs(self) -> bool:
        return len(self.results) != len(self.outputs)

    def use(
        self, argument_sizes: Iterable[int], input_types: Iterable[str], attrs: Mapping[str, Any]
    ) -> Use:
        """Binds types and attrs, by their names in the spec, with the usual checks."""
        return Use(self, argument_sizes, input_types, attrs)

    def ungroup(self, arguments: Sequence[Sequence[Any]]) -> list[Any]:
        """Converts a tensor list for each input argument to what the op's function takes."""
        return [
            argument.ungroup(group) for argument, group in zip(self.inputs, arguments, strict=False)
        ]

    def flatten(self, result: Any, *, in_place: bool = False) -> list[Any]:
        """Converts what the op's function returns to a flat list of tensors."""
        outputs = self.results if in_place else self.outputs
        parts = [result] if len(outputs) == 1 else result or ()
        pairs = zip(outputs, parts, strict=True)
        return [tensor for output, part in pairs for tensor in output.group(part)]

    def call_in_opforge(self, arguments: Sequence[Sequence[Any]], attrs: Mapping[str, Any]) -> Any:
        """Calls the op's own function, on arrays or on the tensors of a graph."""
        keywords = {attr.python_name: attrs[attr.name] for attr in self.attrs if attr.name in attrs}
        inputs = self.ungroup(arguments[: len(self.declared_inputs)])
        return self.library._op_function(self.function)(*inputs, **keywords)

    def convert(
        self,
        arguments: Sequence[Sequence[Any]],
        type_of: Callable[[Any], str | None],
        from_array: Callable[[Any], Any],
    ) -> list[Any]:
        """Gives the inputs as a flat list of a framework's tensors.

        `type_of` gives None for a value that is not the framework's tensor. Such a value gets the
        type that the op's own function would give it, and goes through `from_array`.
        """
        values = [value for tensors in arguments for value in tensors]
        types = [[type_of(value) for value in tensors] for tensors in arguments]
        if not any(None in names for names in types):
            return values
        stand_ins = [
            [_stand_in(name) if name else value for value, name in zip(*pair, strict=True)]
            for pair in zip(arguments, types, strict=True)
        ]
        arrays = self.signature.to_arrays(tuple(self.ungroup(stand_ins)))
        names = [name for names in types for name in names]
        return [
            value if name else from_array(array)
            for value, name, array in zip(values, names, arrays, strict=True)
        ]

    def types_for_numbers(self, arguments: Sequence[Sequence[Any]]) -> list[str]:
        """Takes a type name or a Python number for each input tensor. Returns a type for each."""
        values = tuple(value for tensors in arguments for value in tensors)
        return self.signature.types_for_numbers(tuple(map(len, arguments)), values)

    def types_with_kernels(self, argument: Argument, device: str) -> set[str]:
        """The types of an argument for which a type of device, such as "CPU", has a kernel."""
        return {
            name
            for kind, constraints in self._kernels
            if kind in (device, "DEFAULT")
            for name in constraints.get(
                argument.type_attr or argument.type_list_attr or "", argument.types
            )
            if name in argument.types
        }

    @functools.cached_property
    def _kernels(self) -> list[tuple[str, dict[str, list[str]]]]:
        view = self._identity[0]
        kernels = [k for other in self.library._contributors(view) for k in other._handle.kernels()]
        return [(device, constraints) for op, _, device, constraints in kernels if op == view.name]

    def is_marked_not_differentiable(self) -> bool:
        view = self._identity[0]
        libraries = self.library._contributors(view)
        return any(view.name in library._handle.not_differentiable() for library in libraries)

    def _is_outdated(self) -> bool:
        library, function = self.library, self.function
        return (
            function not in library._ops
            or library._find_op_and_providers(function) != self._identity
            or library._registered_name(self._identity[0]) != self.name
        )


def _stand_in(dtype: str) -> Any:
    return b"" if dtype == "string" else np.zeros((), _core.as_dtype(dtype))


def _forget_outdated() -> None:
    for op in [op for op in _current.values() if op._is_outdated()]:
        del _current[op.name]


_library.listeners.append(_forget_outdated)
