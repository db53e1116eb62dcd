"""The frameworks' side of tests/defaults, with the same ops."""

import opforge
import pytest


@pytest.fixture(scope="session")
def plugin(build_plugin, root):
    return build_plugin(root / "tests/defaults/ops.cc", "-O1", name="defaults")


@pytest.fixture
def library(plugin):
    """With new kernel objects for each test."""
    loaded = opforge.load_op_library(plugin)
    yield loaded
    loaded.unload()


@pytest.fixture(scope="session")
def scale_plugin(build_plugin, root):
    """scale_plugin(k, slope) -> a plugin whose op multiplies by k, and its gradient by slope."""
    source = root / "tests/defaults/scale.cc"
    return lambda k, slope: build_plugin(source, f"-DK={k}", f"-DSLOPE={slope}")


@pytest.fixture
def scale(scale_plugin):
    loaded = opforge.load_op_library(scale_plugin(2, 2))
    yield loaded
    loaded.unload()
