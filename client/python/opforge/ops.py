"""The standard ops, as functions named in snake case: `opforge.ops.mat_mul(a, b)`."""

from opforge import _core
from opforge._library import standard_library as _standard_library


def __getattr__(name: str) -> _core.Function:
    function: _core.Function = _standard_library().__getattr__(name)
    globals()[name] = function
    return function


def __dir__() -> list[str]:
    return sorted(_standard_library()._ops)


__all__ = __dir__()
