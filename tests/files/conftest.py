import json
from pathlib import Path

import opforge as of
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def fixtures():
    """Files that the first release wrote. Every later one must load them, so they never change."""
    return HERE / "fixtures"


@pytest.fixture(scope="session")
def scale_plugin(build_plugin):
    return build_plugin(HERE / "scale_op.cc", name="scale")


@pytest.fixture(scope="session")
def assorted(build_plugin):
    library = of.load_op_library(build_plugin(HERE / "assorted_ops.cc", name="assorted"))
    yield library
    library.unload()


@pytest.fixture
def run_graph(opforge):
    """run_graph(path, *options) -> what `opforge run` printed; or with `status`, the error."""

    def run(*arguments, status=0, **options):
        result = opforge("run", *arguments, status=status, **options)
        return json.loads(result.stdout) if status == 0 else result.stderr

    return run


@pytest.fixture
def load_text(tmp_path):
    """load_text(text) -> the Graph of a file with that text or those bytes."""

    def load(text):
        path = tmp_path / "written.pbtxt"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return of.load_graph(path)

    return load
