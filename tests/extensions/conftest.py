from pathlib import Path

import opforge as opforge_package
import pytest

HERE = Path(__file__).parent
FLAGS = ["-O1", "--cpu=x86-64", "-Wall", "-Wextra", "-Werror"]


def loaded(build_plugin, prefix, *names):
    plugin = build_plugin(*(HERE / name for name in names), *FLAGS)
    library = opforge_package.load_op_library(plugin, prefix=prefix)
    yield library
    library.unload()


@pytest.fixture(scope="session")
def lib(build_plugin):
    """The sources as they are."""
    yield from loaded(build_plugin, "plain", "bound.cc", "operators.cc")


@pytest.fixture(scope="session")
def specified(build_plugin):
    """The same with a file of specs."""
    yield from loaded(build_plugin, "specified", "bound.cc", "operators.cc", "specs.cc")
