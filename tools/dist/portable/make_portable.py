"""Edits the binaries of a wheel so that they run on glibc 2.28, wherever they were built.

What old systems lack goes into the library libopforge_compat.so: the stand-ins for glibc, and the
newer parts of the compiler's static libstdc++. docs/platforms.md has the reasons.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

COMPAT = "libopforge_compat.so"


def _run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def _suppliers(tool: Path, binary: Path) -> dict[str, str]:
    """Maps each import that old systems lack to what can supply it."""
    return dict(line.split() for line in _run(tool, "list", binary).splitlines())


def _link_compat(tool: Path, package: Path, symbols: set[str]) -> Path:
    def compilers_file(name: str) -> str:
        return _run("g++", f"-print-file-name={name}").strip()

    library = package / "lib" / COMPAT
    sources = [package / "share/opforge/old_glibc.c", Path(__file__).with_name("start_program.c")]
    with tempfile.TemporaryDirectory() as scratch:
        aged, exports = Path(scratch, "aged.so"), Path(scratch, "exports.lds")
        shutil.copyfile(compilers_file("libstdc++.so"), aged)
        _run(tool, "age", aged)
        exports.write_text(f"{{ global: {'; '.join(sorted(symbols))}; local: *; }};")
        _run(
            *("gcc", "-O2", "-fPIC", "-shared", "-s", "-pthread", "-o", library),
            *sources,
            *[f"-Wl,--undefined={symbol}" for symbol in sorted(symbols)],
            *("-Wl,--no-as-needed", aged, compilers_file("libstdc++.a"), "-ldl", "-lm"),
            f"-Wl,-soname,{COMPAT},--version-script={exports},--gc-sections,--no-undefined",
            "-shared-libgcc",
        )
    return library


def _lower(tool: Path, binary: Path, compat: Path) -> None:
    suppliers = _suppliers(tool, binary)
    if lacking := [name for name, supplier in suppliers.items() if supplier == "nothing"]:
        print(f"{binary.name} needs more than glibc 2.28 for: {' '.join(lacking)}", file=sys.stderr)
    libraries = {COMPAT if name == "compat" else name for name in suppliers.values()} - {"nothing"}
    if not libraries:
        return
    _run(tool, "drop", binary)
    for library in sorted(libraries - set(_run("patchelf", "--print-needed", binary).split())):
        _run("patchelf", "--add-needed", library, binary)
    folder = (
        "$ORIGIN"
        if binary.parent == compat.parent
        else f"$ORIGIN/{os.path.relpath(compat.parent, binary.parent)}"
    )
    searched = [
        name for name in _run("patchelf", "--print-rpath", binary).strip().split(":") if name
    ]
    if COMPAT in libraries and folder not in searched:
        kind = [] if "(RUNPATH)" in _run("readelf", "--dynamic", binary) else ["--force-rpath"]
        _run("patchelf", *kind, "--set-rpath", ":".join([*searched, folder]), binary)


def make_portable(tool: Path, package: Path, binaries: Sequence[Path]) -> Path:
    """Edits the `binaries` of the folder `package`, and returns the library that it adds.

    `tool` is the program lower_versions.
    """
    symbols = {"__libc_start_main"}
    for binary in binaries:
        symbols |= {name for name, source in _suppliers(tool, binary).items() if source == "compat"}
    compat = _link_compat(tool, package, symbols)
    for binary in compat, *binaries:
        _lower(tool, binary, compat)
    return compat
