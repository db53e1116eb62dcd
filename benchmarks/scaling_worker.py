"""For suites/scaling.py: JOB SIZE PLUGIN FOLDER. Prints the CPU seconds of that job at that size.

Each job prepares its input, and returns the work that is timed.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import opforge
from harness import DIST
from opforge import ops

Work = Callable[[], object]


def command(*arguments: str | Path) -> Work:
    words = [DIST / "bin" / "opforge", *arguments]
    return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def chain(length: int) -> tuple[opforge.Graph, opforge.Tensor, opforge.Tensor]:
    with opforge.Graph() as graph:
        x = y = opforge.constant([1.0, 2.0])
        for _ in range(length):
            y = ops.neg(y)
    return graph, x, y


class Jobs:
    def __init__(self, size: int, plugin: Path, folder: Path) -> None:
        self.size, self.plugin, self.folder = size, plugin, folder
        os.environ["NUM_OPS"] = str(size)

    def load(self) -> Work:
        return lambda: opforge.load_op_library(self.plugin)

    def wrappers(self) -> Work:
        return command("gen", "--lang", "python", self.plugin, "-o", self.folder)

    def diff(self) -> Work:
        return command("diff", self.plugin, self.plugin)

    def build(self) -> Work:
        return lambda: chain(self.size)

    def run(self) -> Work:
        graph, _, y = chain(self.size)
        return lambda: opforge.Session(graph).run(y)

    def gradient(self) -> Work:
        graph, x, y = chain(self.size)

        def differentiate() -> object:
            with graph:
                return opforge.gradients([y], [x])

        return differentiate

    def wide(self) -> Work:
        with opforge.Graph() as graph:
            x = opforge.constant(1.0)
            branches = [ops.neg(x) for _ in range(self.size)]
            total = ops.add_n(branches)
        return lambda: opforge.Session(graph).run([total, *branches])

    def binary(self, name: str = "graph.pb") -> Work:
        graph, path = chain(self.size)[0], self.folder / name

        def save_and_load() -> object:
            opforge.save_graph(graph, path)
            return opforge.load_graph(path)

        return save_and_load

    def text(self) -> Work:
        return self.binary("graph.pbtxt")

    def drawing(self) -> Work:
        graph = chain(self.size)[0]
        return lambda: opforge.draw_graph(graph, self.folder / "graph.dot")

    def variables(self) -> Work:
        with opforge.Graph() as graph:
            one = opforge.constant(1.0)
            assigns = [ops.assign(ops.variable_v2([], "float"), one) for _ in range(self.size)]
        session, path = opforge.Session(graph), self.folder / "variables.safetensors"
        session.run(assigns)

        def save_and_restore() -> None:
            opforge.save_variables(session, path)
            opforge.restore_variables(session, path)

        return save_and_restore

    def json(self) -> Work:
        path = self.folder / "x.npy"
        np.save(path, np.linspace(0, 1, self.size // 4, dtype=np.float32))
        return command("call", "Identity", f"input=@{path}")


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


if __name__ == "__main__":
    job, size, plugin, folder = sys.argv[1:]
    work = getattr(Jobs(int(size), Path(plugin), Path(folder)), job)()
    start = cpu_seconds()
    result = work()  # Kept, so that freeing it is not timed.
    print(cpu_seconds() - start)
