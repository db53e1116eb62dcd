"""Where this package's headers and library are, for builds that run a compiler themselves."""

import os

from opforge import _core

__all__ = ["get_compile_flags", "get_include", "get_lib", "get_link_flags"]


def get_include() -> str:
    """The folder that holds opforge/op.h."""
    return os.fsdecode(_core.installation()[0])


def get_lib() -> str:
    """The folder that holds libopforge.so."""
    return os.fsdecode(_core.installation()[1])


def get_compile_flags() -> list[str]:
    """For a plugin or a program in C++. A later `-std` overrides the one among them."""
    return [*map(os.fsdecode, _core.installation()[2]), "-std=c++17"]


def get_link_flags() -> list[str]:
    """For a program. A plugin needs none."""
    return [os.fsdecode(flag) for flag in _core.installation()[3]]
