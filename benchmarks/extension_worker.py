"""Runs the function of examples/extension in PyTorch, from our build and from PyTorch's own.

Its arguments are the source and the folder of PyTorch's build. A request is `WHO ROWS LENGTH
THREADS`, and the answer is the seconds for one call.
"""

import functools
import importlib
import sys
from pathlib import Path

import opforge.torch
import torch
from turns import take_turn

if __name__ == "__main__":
    source = Path(sys.argv[1])
    sys.path.append(sys.argv[2])
    modules = {
        "OpForge": opforge.torch.load_extension("smooth", source),
        "WithSpec": opforge.torch.load_extension(
            "specified", [source, source.with_name("smooth_spec.cc")]
        ),
        "PyTorch": importlib.import_module("native_smooth"),
    }
    for line in sys.stdin:
        who, rows, length, threads = line.split()
        torch.set_num_threads(int(threads))
        x = torch.randn(int(rows), int(length))
        torch.testing.assert_close(modules[who].smooth(x), modules["PyTorch"].smooth(x))
        print(take_turn(functools.partial(modules[who].smooth, x), 5), flush=True)
