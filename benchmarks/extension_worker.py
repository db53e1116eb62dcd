"""Runs the function of examples/extension in PyTorch, from our build and from PyTorch's own.

Its arguments are the source and the folder of PyTorch's build. A request is `WHO ROWS LENGTH
THREADS`, and the answer is the seconds for one call.
"""

import functools
import importlib
import sys

import opforge.torch
import torch
from turns import take_turn

if __name__ == "__main__":
    sys.path.append(sys.argv[2])
    modules = {
        "OpForge": opforge.torch.load_extension("smooth", sys.argv[1]),
        "PyTorch": importlib.import_module("native_smooth"),
    }
    for line in sys.stdin:
        who, rows, length, threads = line.split()
        torch.set_num_threads(int(threads))
        x = torch.randn(int(rows), int(length))
        torch.testing.assert_close(*(module.smooth(x) for module in modules.values()))
        print(take_turn(functools.partial(modules[who].smooth, x), 5), flush=True)
