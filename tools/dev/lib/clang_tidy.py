"""Runs clang-tidy on every core with Bazel's flags or given ones, skipping what has passed before.

A pass is recorded with the digest of each file that the source read, and holds while those files,
the flags, the configuration and clang-tidy itself stay the same.
"""

import argparse
import functools
import hashlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GCC_ONLY = {"-fno-canonical-system-headers", "-Wno-free-nonheap-object"}
WITH_OUTPUT_PATH = {"-o", "-MF", "-c"}


def compile_flags(actions: Path) -> dict[str, list[str]]:
    """Maps each source in the output of `bazel aquery` to the flags that compile it."""
    flags = {}
    for action in json.loads(actions.read_text()).get("actions", []):
        arguments = action["arguments"]
        flags[arguments[arguments.index("-c") + 1]] = [
            argument
            for previous, argument in itertools.pairwise(arguments)
            if previous not in WITH_OUTPUT_PATH
            and argument not in {*WITH_OUTPUT_PATH, *GCC_ONLY, "-MD"}
            and not argument.startswith("-frandom-seed")
        ]
    return flags


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).exists() else ""


def check(command: list[str], record: Path) -> bool:
    if record.exists():
        read = json.loads(record.read_text())
        if all(digest(path) == expected for path, expected in read.items()):
            return True
    with tempfile.TemporaryDirectory() as folder:
        depfile = Path(folder, "read.d")
        result = subprocess.run(
            [*command, f"-Wp,-MMD,{depfile}"], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        paths = depfile.read_text().replace("\\\n", " ").split()[1:]
    partial = record.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps({path: digest(path) for path in paths}))
    partial.replace(record)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=Path, help="the output of `bazel aquery`")
    parser.add_argument("--flag", action="append", help="for sources that Bazel does not compile")
    parser.add_argument("--unbuilt", default="", help="a pattern for those that may take the flags")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--execution-root", type=Path, default=Path())
    parser.add_argument("sources", nargs="+")
    options = parser.parse_args()

    flags = compile_flags(options.actions) if options.actions else {}
    for source in filter(re.compile(options.unbuilt).match, options.sources):
        flags.setdefault(
            source, [*options.flag, *([] if source.endswith(".c") else ["-std=c++17"])]
        )
    config = Path(".clang-tidy").resolve()
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    options.cache.mkdir(parents=True, exist_ok=True)
    os.chdir(options.execution_root)

    def check_source(source: str) -> bool:
        key = json.dumps([version, digest(str(config)), source, flags[source]])
        command = ["clang-tidy", "--quiet", f"--config-file={config}", source, "--", *flags[source]]
        return check(command, options.cache / hashlib.sha256(key.encode()).hexdigest())

    if unbuilt := [source for source in options.sources if source not in flags]:
        print("Skipped, as Bazel compiles them only with CUDA or ONNX Runtime:", *unbuilt)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check_source, (s for s in options.sources if s in flags)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
