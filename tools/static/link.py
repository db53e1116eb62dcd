"""Joins the runtime, some standard ops and the user's ops into one object, in an archive."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_EXPORTS = re.findall(r"^OF_\w+", Path(__file__).with_name("exports.txt").read_text(), re.MULTILINE)
# client/c/static/no_libraries.cc has what takes their place.
_REPLACED = ["dlopen", "OF_LoadSavedModel", "_ZNSt8ios_base4InitC1Ev", "_ZNSt8ios_base4InitD1Ev"]
_REPLACED += ["_ZSt8to_charsPcS_f", "_ZSt8to_charsPcS_d"]
_REPLACED += [f"_ZSt10from_charsPKcS0_R{real}St12chars_format" for real in "fd"]
# Nothing refers to these, as they register themselves or replace other objects.
_ALWAYS_LINKED = re.compile("client/c/_objs/static/|runtime/(device|session)/_objs/")
_ABSEIL = ["strings", "strings_internal", "int128", "throw_delegate", "raw_logging_internal"]


@dataclass
class Linker:
    prefix: str  # Of the names of the target's binutils, as in "aarch64-linux-gnu-".
    libraries: Path  # The folder with the target's Abseil.
    scratch: Path

    def _run(self, tool: str, *arguments: str | Path) -> str:
        return subprocess.check_output([self.prefix + tool, *arguments], text=True)

    def join(self, forced: Sequence[Path], others: Sequence[Path]) -> set[Path]:
        """Links the `forced` objects with what they and the C API need, and returns all it used."""
        forced = [*forced, *(path for path in others if _ALWAYS_LINKED.search(str(path)))]
        rest = self.scratch / "rest.a"
        rest.unlink(missing_ok=True)
        self._run("ar", "qcsT", rest, *(path for path in others if path not in forced))
        trace = self._run(
            *["ld.bfd", "-r", "--gc-sections", "--force-group-allocation", "--trace", "--trace"],
            *[f"--require-defined={name}" for name in _EXPORTS],
            *[f"--wrap={name}" for name in _REPLACED],
            *("-o", self.scratch / "runtime.o"),
            *forced,
            *("--start-group", rest),
            *[self.libraries / f"libabsl_{name}.a" for name in _ABSEIL],
            "--end-group",
        )
        return {*forced, *(path for path in others if str(path) in trace)}

    def isolate(self) -> Path:
        """Returns the object of the last `join`, with the C API as its only global symbols.

        So its copy of Abseil and its list of ops cannot meet the program's.
        """
        runtime = self.scratch / "runtime.o"
        # A symbol that g++ marks as unique can be made local only once it is weak.
        symbols = self._run("nm", runtime).splitlines()
        unique = [line.split()[-1] for line in symbols if " u " in line]
        self._run("objcopy", *(f"--weaken-symbol={name}" for name in unique), runtime)
        keep = [f"--keep-global-symbol={name}" for name in _EXPORTS]
        self._run("objcopy", *keep, runtime)
        # An undefined symbol that only removed code used would still draw in a part of libstdc++.
        self._run("objcopy", "--strip-unneeded", runtime)
        return runtime

    def write_archive(self, objects: Sequence[Path], archive: Path) -> None:
        """The archive has one member, so a program that calls the C API gets all the ops."""
        member = self.scratch / "opforge.o"
        self._run("ld.bfd", "-r", "-o", member, *objects)
        archive.unlink(missing_ok=True)
        self._run("ar", "rcsD", archive, member)
