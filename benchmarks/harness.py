"""What the benchmark suites share: building, interleaving contestants, and recording figures.

Shared machines swing by a factor of two between runs. So contestants take turns within one run,
each is scored by its best turn, and a goal is a ratio to a peer wherever there is one.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist" / "opforge"
TWICE = ROOT / "user_ops" / "twice.cc"  # The smallest op with a kernel class.

Word = str | Path | int
Environment = Mapping[str, str] | None


@dataclasses.dataclass
class Row:
    """One measurement of several contestants, OpForge first."""

    name: str
    unit: str
    values: dict[str, float]
    goal: str = ""
    met: bool | None = None
    has_peers: bool = False


def _environment(extra: Environment) -> dict[str, str]:
    # These two make OpenBLAS use old kernels, which would slow the peers.
    unfair = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    return {**{k: v for k, v in os.environ.items() if k not in unfair}, **(extra or {})}


class Bench:
    """What a suite's `measure` gets."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.opforge = DIST / "bin" / "opforge"
        self.rows: list[Row] = []

    @property
    def peers_python(self) -> str:
        """The interpreter that has PyTorch, TensorFlow, JAX, ONNX Runtime and TVM FFI."""
        return os.environ["PEERS_PYTHON"]

    def inductor_environment(self) -> dict[str, str]:
        return {
            "TORCHINDUCTOR_CACHE_DIR": str(self.scratch / "inductor"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            # With conda's PyTorch the probe for vector instructions fails, and leaves scalar code.
            "TORCHINDUCTOR_VEC_ISA_OK": "1",
            # The probe fails because that code is not linked to the vector library that it calls.
            "LD_PRELOAD": str(Path(self.peers_python).parents[1] / "lib" / "libsleef.so"),
        }

    def run(self, *command: Word, env: Environment = None) -> str:
        """Runs a command that must succeed, and gives what it printed."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words, capture_output=True, text=True, env=_environment(env), check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def wall_seconds(self, *command: Word, env: Environment = None) -> float:
        start = time.perf_counter()
        self.run(*command, env=env)
        return time.perf_counter() - start

    def cpu_seconds(self, *command: Word, env: Environment = None) -> float:
        """User and system time, that of child processes included."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.run(*command, env=env)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def build_plugin(self, source: Path, *flags: Word) -> Path:
        plugin = self.scratch / f"{source.stem}.so"
        self.run(self.opforge, "build", source, "-o", plugin, *flags)
        return plugin

    def build_program(self, source: Path, *flags: Word) -> Path:
        program = self.scratch / source.stem
        ours = shlex.split(self.run(self.opforge, "flags", "--cflags", "--libs"))
        self.run("g++", "-O2", source, "-o", program, *ours, *flags)
        return program

    @contextlib.contextmanager
    def worker(self, *command: Word, env: Environment = None) -> Iterator[Callable[[str], float]]:
        """Starts a process that answers each line on its input with one number on its output.

        It stays up between turns, so a framework is imported and warmed only once.
        """
        words = [str(word) for word in command]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            words, stdin=pipe, stdout=pipe, text=True, env=_environment(env)
        ) as process:

            def ask(request: str) -> float:
                assert process.stdin is not None
                assert process.stdout is not None
                print(request, file=process.stdin, flush=True)
                answer = process.stdout.readline()
                if not answer:
                    raise RuntimeError(f"{shlex.join(words)} ended without answering {request!r}")
                return float(answer)

            yield ask

    def best(self, turns: Mapping[str, Callable[[], float]], rounds: int = 7) -> dict[str, float]:
        """The least that each contestant gives, over rounds in which they take turns."""
        results = [{name: turn() for name, turn in turns.items()} for _ in range(rounds)]
        return {name: min(result[name] for result in results) for name in turns}

    def record(
        self,
        name: str,
        unit: str,
        values: Mapping[str, float],
        goal: str = "",
        met: bool | None = None,
        yardstick: bool = False,
    ) -> None:
        """Prints a row, and keeps it for the JSON report. Call our own figure "OpForge".

        The others are peers, which the chart shows, unless they are only a `yardstick`.
        """
        has_peers = "OpForge" in values and len(values) > 1 and not yardstick
        self.rows.append(Row(name, unit, dict(values), goal, met, has_peers))
        figures = ", ".join(f"{who} {value:.4g}" for who, value in values.items())
        verdict = "" if met is None else f"  [{'met' if met else 'MISSED'}: {goal}]"
        print(f"{name} ({unit}): {figures}{verdict}", file=sys.stdout, flush=True)
