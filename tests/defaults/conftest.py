"""These tests check that results and state are right with no option set."""

from pathlib import Path

import opforge
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def plugin(build_plugin):
    return build_plugin(HERE / "ops.cc", "-O1", name="defaults")


@pytest.fixture
def lib(plugin):
    """The ops of ops.cc, with new kernel objects for each test."""
    library = opforge.load_op_library(plugin, prefix="defaults")
    yield library
    library.unload()


@pytest.fixture(scope="session")
def command(opforge):
    """The `opforge` command, under a name that does not hide the package."""
    return opforge


@pytest.fixture
def scale_source(tmp_path):
    """A file with the op Scale, which multiplies by the macro K."""
    source = tmp_path / "scale.cc"
    source.write_text((HERE / "scale.cc").read_text())
    return source
