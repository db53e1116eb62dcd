"""A worker for suites/python.py: FOLDER. It edits, builds and reloads an op in one process."""

import itertools
import os
import sys
import time
from pathlib import Path

import numpy as np
import opforge
from harness import TWICE

ORIGINAL = TWICE.read_text()
X = np.array([3, 2], np.float32)


def resident_mib() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


class Editor:
    def __init__(self, folder: Path) -> None:
        self.source = folder / "edited.cc"
        self.source.write_text(ORIGINAL)
        self.lib = opforge.load([self.source], name="edited")
        self.factors = itertools.count(3)

    def edit(self, flags: tuple[str, ...] = ()) -> float:
        factor = next(self.factors)
        start = time.perf_counter()
        self.source.write_text(ORIGINAL.replace("2 * x(i)", f"{factor} * x(i)"))
        opforge.load([self.source], name="edited", flags=flags)
        assert self.lib.twice(X)[0] == 3 * factor
        return time.perf_counter() - start

    def plain_edit(self) -> float:
        return self.edit(("-O2", "--cpu=x86-64"))

    def hit(self) -> float:
        opforge.load([self.source], name="edited")  # Makes sure that it is in the cache.
        self.lib.unload()
        start = time.perf_counter()
        self.lib = opforge.load([self.source], name="edited")
        self.lib.twice(X)
        return 1e3 * (time.perf_counter() - start)

    def calls(self) -> float:
        before = resident_mib()
        for _ in range(500_000):
            self.lib.twice(X)
            self.lib.twice([3.0, 2.0])
        return resident_mib() - before

    def reloads(self) -> float:
        """Each is of bytes that the process has not seen, and so of a new mapping."""
        content, file = Path(self.lib).read_bytes(), self.source.with_suffix(".so")
        before = resident_mib()
        for number in range(1000):
            file.write_bytes(content + b"%d" % number)
            self.lib.reload(file)
            self.lib.twice(X)
        # Each version is also a file in memory, of which only the touched pages count as resident.
        return resident_mib() - before + 1000 * len(content) / 2**20


if __name__ == "__main__":
    editor = Editor(Path(sys.argv[1]))
    for request in sys.stdin:
        print(getattr(editor, request.strip())(), flush=True)
