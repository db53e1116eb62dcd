"""A plugin's ops in ONNX Runtime, in the domain "opforge".

options = onnxruntime.SessionOptions()
opforge.onnxruntime.register(options, "swish.so")
session = onnxruntime.InferenceSession("model.onnx", options)
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from opforge import _library, errors
from opforge._bridge import Op, needs
from opforge._bridge.library import library_of
from opforge._bridge.nodes import native_library
from opforge._library import Library, StrPath

if TYPE_CHECKING:
    import onnx
    import onnxruntime

__all__ = ["library_path", "make_node", "register", "translation_table"]


def library_path() -> str:
    """Returns the path of the library with `RegisterCustomOps`, for programs in other languages."""
    return native_library(
        "onnxruntime",
        "It was built without ONNX Runtime's headers. Build it again with micromamba, mamba or "
        "conda on PATH, or with ONNXRUNTIME_INCLUDE_DIR naming the folder of onnxruntime_c_api.h.",
    )


def _has_entry(options: onnxruntime.SessionOptions, key: str) -> bool:
    try:
        options.get_session_config_entry(key)
    except RuntimeError:
        return False
    return True


def register(
    session_options: onnxruntime.SessionOptions,
    path: StrPath,
    *,
    prefix: str = "",
    lazy_binding: bool = False,
) -> Library:
    """Loads a plugin as `opforge.load_op_library` does, for the sessions made with these options.

    In place of a path, it takes a library that is loaded already. Call it once for each plugin. The
    result's `reload()` gives new code to the sessions that are made afterwards.
    """
    if not hasattr(session_options, "register_custom_ops_library"):
        raise errors.ArgumentTypeError(
            "opforge.onnxruntime.register takes an onnxruntime.SessionOptions and then a path, "
            f"but got a {type(session_options).__name__} first."
        )
    native = library_path()
    with _library.lock:
        library = library_of(path, prefix, lazy_binding)
        keys = (f"opforge.op.{number}" for number in itertools.count())
        free = (key for key in keys if not _has_entry(session_options, key))
        ops = Op.of(library)
        for op, key in zip(ops, free, strict=False):
            session_options.add_session_config_entry(key, op.name)
        if ops:
            session_options.register_custom_ops_library(native)
    return library


def make_node(
    op: str, inputs: Sequence[str], outputs: Sequence[str], name: str | None = None, /, **attrs: Any
) -> onnx.NodeProto:
    """Like `onnx.helper.make_node`, for a loaded op. It also encodes attr kinds that ONNX lacks.

    Types are given as NumPy's, and shapes as tuples, with None for what is unknown.
    """
    with needs("onnxruntime"):
        from opforge.onnxruntime import _node
    return _node.make_node(Op.find(op), inputs, outputs, name, attrs)


def translation_table() -> dict[Any, Callable[..., Any]]:
    """Returns a `custom_translation_table` for `torch.onnx.export`, with `opforge.torch`'s ops."""
    with needs("onnxruntime"):
        from opforge.onnxruntime import _export
    return _export.translation_table()
