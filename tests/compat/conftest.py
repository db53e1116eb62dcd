from pathlib import Path

import opforge as opforge_package
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def flags():
    """One set for all, so that the header is precompiled once."""
    return ["--pch=on", "-Wall", "-Wextra", "-Werror", "-Winvalid-pch"]


@pytest.fixture(scope="session")
def lib(build_plugin, flags):
    """One plugin of every source in this folder."""
    first, *others = sorted(HERE.glob("*.cc"))
    library = opforge_package.load_op_library(build_plugin(first, *others, *flags))
    yield library
    library.unload()
