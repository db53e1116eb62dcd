"""Chooses a wheel's platform tag from its binaries. This module imports nothing from OpForge."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

# What every manylinux system has.
_SYSTEM_LIBRARY = re.compile(r"(lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)|ld-linux[-\w]*)\.so\.\d+")

# Maps each manylinux policy's glibc minor version to the newest GCC symbol versions that the policy
# allows.
_POLICIES = {
    17: {"GLIBCXX": (3, 4, 19), "CXXABI": (1, 3, 7), "GCC": (4, 8, 0)},
    24: {"GLIBCXX": (3, 4, 22), "CXXABI": (1, 3, 10), "GCC": (4, 8, 0)},
    27: {"GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)},
    31: {"GLIBCXX": (3, 4, 28), "CXXABI": (1, 3, 12), "GCC": (7, 0, 0)},
    34: {"GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13), "GCC": (7, 0, 0)},
    35: {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)},
    39: {"GLIBCXX": (3, 4, 33), "CXXABI": (1, 3, 15), "GCC": (14, 0, 0)},
}


def platform_tag(binaries: Sequence[Path], oldest: int = 0) -> str:
    """Returns the oldest manylinux tag that fits the binaries, or else a plain "linux" tag."""
    command = ["readelf", "--dynamic", "--version-info", "--wide", *map(str, binaries)]
    report = subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", report)) - {path.name for path in binaries}
    versions = [
        (family, tuple(map(int, number.split("."))))
        for family, number in re.findall(r"Name: (GLIBC|GLIBCXX|CXXABI|GCC)_([\d.]+) ", report)
    ]
    fitting = [
        glibc
        for glibc, newest in _POLICIES.items()
        if all(version <= newest.get(family, version) for family, version in versions)
    ]
    if not fitting or not all(map(_SYSTEM_LIBRARY.fullmatch, needed)):
        return f"linux_{platform.machine()}"
    floor = max(
        [oldest, fitting[0], *(version[1] for family, version in versions if family == "GLIBC")]
    )
    return f"manylinux_2_{floor}_{platform.machine()}"
