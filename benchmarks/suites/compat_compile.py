"""Compiling one op that was written for TensorFlow, against our headers and against its own."""

import itertools
import shlex

from harness import TWICE, Bench

# The README's op, less what TensorFlow lacks.
INCLUDES = "".join(
    f'#include "tensorflow/core/framework/{name}.h"\n'
    for name in ("common_shape_fns", "op", "op_kernel")
)
SOURCE = (
    TWICE.read_text()
    .replace(".WritesAllOutputs()", "")
    .replace('#include "opforge/op.h"\n', INCLUDES)
    .replace("namespace opforge", "namespace tensorflow")
    .replace("const auto y", "auto y")
    .replace("[...]", "")
    .replace("allocate_output(0, ", "allocate_output(0, context->input(0).shape(), ")
)
PRINT_FLAGS = (
    "from tensorflow import sysconfig as s; print(*s.get_compile_flags(), *s.get_link_flags())"
)


def measure(bench: Bench) -> None:
    source, plugin = bench.scratch / "op.cc", bench.scratch / "op.so"
    theirs = shlex.split(bench.run(bench.peers_python, "-c", PRINT_FLAGS))
    ours = shlex.split(bench.run(bench.opforge, "flags", "--cflags"))
    edits = itertools.count()

    def compile_with(flags: list[str]) -> float:
        return bench.cpu_seconds("g++", "-O2", "-shared", "-fPIC", source, "-o", plugin, *flags)

    def rebuild() -> float:
        # A new op name each time, so that neither the object nor the plugin is in the cache.
        source.write_text(SOURCE.replace('"Twice"', f'"Twice{next(edits)}"'))
        cache = {"OPFORGE_CACHE_DIR": str(bench.scratch / "cache")}
        return bench.cpu_seconds(
            bench.opforge, "build", source, "-o", plugin, "--pch=on", "--cpu=x86-64", env=cache
        )

    bench.record("Precompile TensorFlow's header, once", "CPU s", {"OpForge": rebuild()})
    turns = {
        "plain": lambda: compile_with(ours),
        "precompiled": rebuild,
        "TensorFlow": lambda: compile_with(theirs),
    }
    seconds = bench.best(turns, rounds=3)
    for way, name, share in [
        ("plain", "Compile and link a TensorFlow op", 3),
        ("precompiled", "The same with the precompiled header", 6),
    ]:
        values = {"OpForge": seconds[way], "TensorFlow": seconds["TensorFlow"]}
        met = seconds[way] * share <= seconds["TensorFlow"]
        bench.record(name, "CPU s", values, f"1/{share} of TensorFlow's", met)
