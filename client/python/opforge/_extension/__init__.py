"""The functions of a plugin that was built from a PyTorch extension, with their C++ signatures.

An op has fixed result types, and changes only the inputs that its spec names. Such a source states
neither, so Python calls its functions through one op that passes any values: see `wire`.
"""

from opforge._extension.description import Caller, Entry, Extension
from opforge._extension.function import Function

__all__ = ["Caller", "Entry", "Extension", "Function"]
