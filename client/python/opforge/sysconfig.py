"""Where this package's headers and library are, for builds that run a compiler themselves."""

import os

from opforge import _core

__all__ = ["get_compile_flags", "get_include", "get_lib", "get_link_flags"]


def get_include() -> str:
    """Returns the folder that holds opforge/op.h."""
    return os.fsdecode(_core.installation()[0])


def get_lib() -> str:
    """Returns the folder that holds libopforge.so."""
    return os.fsdecode(_core.installation()[1])


def get_compile_flags() -> list[str]:
    """Returns the flags that compile a C++ plugin or program. A later `-std` overrides theirs."""
    return [*map(os.fsdecode, _core.installation()[2]), "-std=c++17"]


def get_link_flags() -> list[str]:
    """Returns the flags that link a program with OpForge. A plugin needs no link flags."""
    return [os.fsdecode(flag) for flag in _core.installation()[3]]
