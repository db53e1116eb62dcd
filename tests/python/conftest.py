"""Libraries that the tests share. Each has a prefix, as all of tests/ runs in one process."""

from pathlib import Path

import opforge
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def load(dist):
    """load(source) -> the library of one C++ file."""
    return lambda source: opforge.load([source], prefix=f"py_{source.stem}")


@pytest.fixture(scope="session")
def probes(load):
    return load(HERE / "probe_ops.cc")


@pytest.fixture(scope="session")
def names(load):
    return load(HERE / "name_ops.cc")


@pytest.fixture(scope="session")
def features(load, root):
    return load(root / "tests/core/feature_ops.cc")


@pytest.fixture(scope="session")
def awkward(load, root):
    return load(root / "tests/cli/awkward_ops.cc")


@pytest.fixture(scope="session")
def my_op(load, root):
    return load(root / "user_ops/my_op.cc")


@pytest.fixture(scope="session")
def nearest(load, root):
    return load(root / "user_ops/nearest_k.cc")


@pytest.fixture(scope="session")
def command(opforge):
    """The `opforge` command, under a name that does not hide the package."""
    return opforge


@pytest.fixture(scope="session")
def write_version(command):
    """write_version(path, n) writes a plugin whose op `version` gives n, with no compile."""
    built = Path(
        command("build", HERE / "version_op.cc", "--cpu=x86-64").stdout.strip()
    ).read_bytes()
    assert built.count(b"version=0000") == 1

    def write(path, number):
        path.write_bytes(built.replace(b"version=0000", b"version=%04d" % number))
        return path

    return write
