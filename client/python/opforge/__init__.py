"""OpForge: custom tensor ops, written once in C++, called on arrays or run in graphs.

lib = opforge.load(sources=["my_op.cc"])
lib.my("my op!", [3, 2])  # array([6, 4], dtype=int32)
"""

import copyreg
import importlib
from typing import TYPE_CHECKING, Any

from opforge import _core, _pickling
from opforge._build import load
from opforge._context import device, name_scope
from opforge._devices import DeviceArray, devices, to_device
from opforge._gradients import gradients, register_gradient
from opforge._graph import (
    Graph,
    GraphSignature,
    Operation,
    constant,
    control_dependencies,
    placeholder,
)
from opforge._library import Library, load_op_library
from opforge._session import Session
from opforge._tensor import Tensor
from opforge.errors import Error

__version__: str = _core.version

copyreg.pickle(Library, _pickling.reduce)

# These submodules and names are imported on first use, to keep `import opforge` fast. Type checkers
# see them through the imports below.
_LAZY_MODULES = [
    "nn",
    "ops",
    "sysconfig",
]
# Each bridge imports a framework, so dir() omits the bridges: tools fetch every attribute that
# dir() lists.
_BRIDGES = ["jax", "onnxruntime", "ray", "tensorflow", "torch"]
_LAZY_NAMES: dict[str, str] = {
    "Server": "_cluster",
    "check": "_check",
    "draw_graph": "_files",
    "load_graph": "_files",
    "restore_variables": "_files",
    "save_graph": "_files",
    "save_variables": "_files",
    "set_device_setter": "_cluster",
    "set_seed": "_random",
    "trace": "_files",
    "traceable": "_frameworks",
}

__all__ = [
    "DeviceArray",
    "Error",
    "Graph",
    "GraphSignature",
    "Library",
    "Operation",
    "Server",
    "Session",
    "Tensor",
    "check",
    "constant",
    "control_dependencies",
    "device",
    "devices",
    "draw_graph",
    "gradients",
    "load",
    "load_graph",
    "load_op_library",
    "name_scope",
    "placeholder",
    "register_gradient",
    "restore_variables",
    "save_graph",
    "save_variables",
    "set_device_setter",
    "set_seed",
    "to_device",
    "trace",
    "traceable",
]

if TYPE_CHECKING:
    from opforge import jax as jax
    from opforge import nn as nn
    from opforge import onnxruntime as onnxruntime
    from opforge import ops as ops
    from opforge import ray as ray
    from opforge import sysconfig as sysconfig
    from opforge import tensorflow as tensorflow
    from opforge import torch as torch
    from opforge._check import check as check
    from opforge._cluster import Server as Server
    from opforge._cluster import set_device_setter as set_device_setter
    from opforge._files import draw_graph as draw_graph
    from opforge._files import load_graph as load_graph
    from opforge._files import restore_variables as restore_variables
    from opforge._files import save_graph as save_graph
    from opforge._files import save_variables as save_variables
    from opforge._files import trace as trace
    from opforge._frameworks import traceable as traceable
    from opforge._random import set_seed as set_seed
else:

    def __getattr__(name: str) -> Any:
        if name in _LAZY_MODULES or name in _BRIDGES:
            return importlib.import_module(f"opforge.{name}")
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module 'opforge' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"opforge.{_LAZY_NAMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})
