"""The ops of ABI level 2, from NumPy and in graphs. tests/interop has them in other frameworks."""

from pathlib import Path

import opforge
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def plugin(build_plugin):
    shared = HERE.parent / "interop/conformance"
    return build_plugin(HERE / "misusing_ops.cc", shared / "argument_ops.cc", "-O1")


@pytest.fixture(scope="module")
def lib(plugin):
    library = opforge.load_op_library(plugin)
    yield library
    library.unload()
    opforge.set_seed(None)
