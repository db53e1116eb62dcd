"""Plugins for the tests of the two bridges whose ops are nodes of a framework's graph."""

from pathlib import Path

import opforge
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def plugin(build_plugin):
    return build_plugin(HERE / "ops.cc", "-O0", name="ops")


@pytest.fixture
def steps(build_plugin):
    """Three versions of one plugin. Step adds 1, then 2, and then 3 to another type."""
    versions = [(1, "float"), (2, "float"), (3, "double")]
    paths = [build_plugin(HERE / "step.cc", f"-DSTEP={n}", f"-DTYPE={t}") for n, t in versions]
    yield paths
    for library in list(opforge._library.loaded.values()):
        if Path(library) in paths:
            library.unload()
