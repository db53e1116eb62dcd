"""Making ops known to TensorFlow, through libopforge_tensorflow.so."""

import ctypes
import functools
import os
import weakref
from typing import Any, NamedTuple

import tensorflow as tf
from opforge import errors
from opforge._bridge import Op
from opforge._bridge.nodes import native_library

_Receive = ctypes.CFUNCTYPE(None, ctypes.c_int32, ctypes.c_char_p)


class Registered(NamedTuple):
    names: list[str]  # The op's names in TensorFlow. New nodes use the first.
    # Maps an attr's own name to TensorFlow's, and an optional input's name to its length attr.
    attr_names: dict[str, str]


_registered: weakref.WeakKeyDictionary[Op, Registered] = weakref.WeakKeyDictionary()


@functools.cache
def _native_register() -> Any:
    # Every version of TensorFlow has its C API in this module or in what it links.
    path = os.path.join(tf.sysconfig.get_lib(), "python", "_pywrap_tfe.so")
    tensorflow = ctypes.CDLL(path, os.RTLD_NOLOAD | os.RTLD_LAZY)
    function = ctypes.CDLL(native_library("tensorflow")).OF_RegisterWithTensorFlow
    function.argtypes, function.restype = [ctypes.c_void_p, ctypes.c_char_p, _Receive], None
    return functools.partial(function, tensorflow._handle)


def register(op: Op) -> Registered:
    """Registers an op, which must be current and not skipped, or else already registered."""
    if registered := _registered.get(op):
        return registered
    answers: list[tuple[int, bytes]] = []
    _native_register()(op.name.encode(), _Receive(lambda *answer: answers.append(answer)))
    code, text = answers[0]
    if code != 0:
        raise errors._class_for(code)(text.decode())
    names, *attrs = (line.split() for line in text.decode().splitlines())
    return _registered.setdefault(op, Registered(names, dict(attrs)))
