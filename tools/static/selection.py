"""Compiles sources of the standard ops again, with selection.h."""

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from needs import Needs

_HEADER = Path(__file__).with_name("selection.h")


def compile_selected(
    objects: set[Path], needs: Needs, actions: Path, execution_root: Path
) -> dict[Path, Path]:
    """Maps each of Bazel's `objects` that selection.h can shrink to its smaller version.

    `actions` holds Bazel's commands, from `bazel aquery`. The results are kept in its folder.
    """
    selection = [
        "-w",
        "-include",
        str(_HEADER),
        f'-DOPFORGE_KEPT_OPS=" {" ".join(sorted(needs.ops))} "',
    ]

    def compile_one(whole: Path, command: list[str]) -> Path:
        # Bazel's object stands for the source and its headers.
        key = hashlib.sha256(repr(command).encode() + _HEADER.read_bytes() + whole.read_bytes())
        smaller = actions.with_name(f"{key.hexdigest()[:16]}.o")
        if not smaller.exists():
            partial = smaller.with_suffix(f".{os.getpid()}")
            subprocess.run([*command, "-o", partial], cwd=execution_root, check=True)
            partial.rename(smaller)
        return smaller

    compiles = {}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for action in json.loads(actions.read_text())["actions"]:
            words = action["arguments"]
            whole = execution_root / words[words.index("-o") + 1]
            text = (execution_root / words[words.index("-c") + 1]).read_text()
            if whole in objects and ("REGISTER_" in text or "::Visit(" in text):
                outputs = {words.index(flag) + i for flag in ("-o", "-MF") for i in (0, 1)}
                kept = [word for i, word in enumerate(words) if i not in outputs and word != "-MD"]
                types = needs.product_types if whole.name == "matmul.pic.o" else needs.types
                kept.append(f"-DOPFORGE_KEPT_TYPES={sum(1 << number for number in types)}")
                compiles[whole] = pool.submit(compile_one, whole, kept + selection)
    return {whole: job.result() for whole, job in compiles.items()}
