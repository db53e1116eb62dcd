"""One file gives the same bits everywhere, with all the frameworks in one process."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FRAMEWORKS = ["torch", "jax", "onnxruntime", "tensorflow"]

PROGRAM = """
import hashlib, importlib, json, runpy, sys
import numpy as np

folder, plugin, *order = sys.argv[1:]
adapters = {}
for name in order:
    importlib.import_module(name)
    adapters[name] = runpy.run_path(f"{folder}/through_{name}.py")["Adapter"](plugin)

points, queries = np.random.default_rng(0).random((2, 2, 50, 3), np.float32)
results = {}
for name, adapter in adapters.items():
    outputs = adapter.call("NearestK", [points, queries], {"k": 4})
    outputs += adapter.call("Swish", [points], {"beta": 1.5})
    results[name] = [output.tolist() for output in outputs]
loaded = [library._handle.content() for library in sys.modules["opforge._library"].loaded.values()]
hashes = [hashlib.sha256(content).hexdigest() for content in loaded if content]
print(json.dumps({"results": results, "hashes": hashes}))
"""


@pytest.mark.parametrize("step", [1, -1], ids=["forwards", "backwards"])
def test_all_frameworks_agree_whichever_is_imported_first(run, conformance_plugin, step):
    order = ["opforge", *FRAMEWORKS][::step]
    report = json.loads(run(sys.executable, "-c", PROGRAM, HERE, conformance_plugin, *order).stdout)
    assert report["hashes"] == [hashlib.sha256(conformance_plugin.read_bytes()).hexdigest()]
    for name in FRAMEWORKS:
        assert report["results"][name] == report["results"]["opforge"], name


def test_importing_opforge_imports_no_framework(run):
    program = f"import sys, opforge, opforge._bridge; print(set({FRAMEWORKS}) & set(sys.modules))"
    assert run(sys.executable, "-c", program).stdout == "set()\n"
