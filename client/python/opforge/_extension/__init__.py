"""The functions of a plugin that was built from a PyTorch extension, with their C++ signatures.

An op has fixed result types, and changes only the inputs that its spec names. An extension's
source declares neither its result types nor the inputs that it changes, so Python calls all of its
functions through one generic op. `wire` encodes that op's requests and replies.
"""

from opforge._extension.description import Caller, Entry, Extension
from opforge._extension.function import Function

__all__ = ["Caller", "Entry", "Extension", "Function"]
