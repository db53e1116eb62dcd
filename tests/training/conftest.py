from pathlib import Path

import opforge
import pytest


@pytest.fixture(scope="module")
def swish(root):
    """user_ops/swish.cc, loaded."""
    library = opforge.load(sources=[root / "user_ops/swish.cc"])
    yield library
    library.unload()


@pytest.fixture(scope="module")
def soft_cap(root):
    """user_ops/soft_cap.cc, loaded."""
    library = opforge.load(sources=[root / "user_ops/soft_cap.cc"])
    yield library
    library.unload()


@pytest.fixture(scope="module")
def gradient_ops(build_plugin):
    """The path of a plugin whose gradients take each form, right and wrong."""
    return build_plugin(Path(__file__).with_name("gradient_ops.cc"), "-O0")
