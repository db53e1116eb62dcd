"""The XLA FFI handler: building it for the installed jaxlib, and describing a use to it."""

import ctypes
import functools
import hashlib
import os
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from opforge import _core, _library, errors
from opforge._bridge import Use
from opforge._build import Recipe

TARGET = "opforge_call"


@functools.cache
def register() -> ctypes.CDLL:
    """Compiles the handler, unless the build cache has it, and gives it to XLA."""
    libraries = Path(os.fsdecode(_core.installation()[1]))
    root = libraries.parent / "share" / "opforge"
    sources = tuple(sorted(str(path) for path in root.glob("bridges/*/*.cc")))
    flags = (f"-I{root}", "-isystem", jax.ffi.include_dir(), f"-L{libraries}", "-lopforge")
    try:
        path = Recipe(sources, "", (*flags, "-fno-plt", "-Wl,-z,nodelete"), "", "").build()
    except errors.BuildError as error:
        raise errors.BuildError(
            f"opforge.jax could not compile its handler for JAX {jax.__version__}, which it does "
            f"once for each jaxlib.\n{error}"
        ) from None
    library = ctypes.CDLL(path)
    library.OpForgeXlaHandlerFor.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    library.OpForgeXlaHandlerFor.restype = ctypes.c_void_p
    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library.OpForgeXlaHandler), "cpu")
    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library.OpForgeXlaGpuHandler), "CUDA")
    return library


_own_targets: dict[str, bool] = {}


def own_target(description: bytes, generation: int) -> str | None:
    """Returns a faster, process-local target that needs no attributes, or None if none is left."""
    name = f"{TARGET}_{hashlib.blake2b(description, digest_size=16).hexdigest()}_{generation}"
    with _library.lock:
        if name not in _own_targets:
            count = len(description) // 8
            handler = register().OpForgeXlaHandlerFor(description, count, generation)
            if handler:
                jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler), "cpu")
            _own_targets[name] = bool(handler)
        return name if _own_targets[name] else None


def _integer(number: int) -> bytes:
    return struct.pack("<q", number)


def _list(write: Callable[[Any], bytes], items: Iterable[Any]) -> bytes:
    parts = list(map(write, items))
    return _integer(len(parts)) + b"".join(parts)


def _text(text: bytes) -> bytes:
    return _integer(len(text)) + text + bytes(-len(text) % 8)


def _type(name: str) -> bytes:
    return _integer(_core.type_numbers[name])


def _shape(shape: Any) -> bytes:
    return (
        _integer(-1) if shape is None else _list(_integer, (-1 if n is None else n for n in shape))
    )


def _tensor(value: Any) -> bytes:
    array = np.asarray(value, object if isinstance(value, bytes) else None)
    if array.dtype == object:
        return _type("string") + _shape(array.shape) + b"".join(map(_text, array.flat))
    return _type(array.dtype.name) + _shape(array.shape) + _text(array.tobytes())


_WRITERS: dict[str, Callable[[Any], bytes]] = {
    "int": _integer,
    "float": lambda number: struct.pack("<d", number),
    "double": lambda number: struct.pack("<d", number),
    "bool": _integer,
    "string": _text,
    "type": _type,
    "shape": _shape,
    "tensor": _tensor,
}


def describe(use: Use) -> Any:
    """The handler's attribute `use`, in the form that bridges/jax/description.h gives."""
    attrs = [
        _text(attr.name.encode())
        + _integer(_core.attr_kinds.index(attr.element_kind))
        + _integer(attr.is_list)
        + _list(_WRITERS[attr.element_kind], value if attr.is_list else [value])
        for attr, value in zip(use.op.attrs, use.attrs.values(), strict=True)
    ]
    body = (
        _text(use.op.name.encode())
        + _list(_integer, use.argument_sizes)
        + _list(_type, use.input_types)
        + _list(_type, use.output_types)
        + _list(bytes, attrs)
    )
    return np.frombuffer(hashlib.blake2b(body, digest_size=8).digest() + body, "<i8")
