"""Fixtures for the tests against real frameworks, which ./dev interop runs."""

from pathlib import Path

import pytest

CONFORMANCE = Path(__file__).parent / "conformance"


@pytest.fixture(scope="session")
def conformance_plugin(opforge, root, tmp_path_factory):
    """The path of one plugin with the ops of conformance/*.cc, Swish, NearestK and RepeatRows."""
    plugin = tmp_path_factory.mktemp("conformance") / "conformance.so"
    samples = [root / "user_ops" / f"{name}.cc" for name in ("swish", "nearest_k", "repeat_rows")]
    opforge("build", *sorted(CONFORMANCE.glob("*.cc")), *samples, "-O1", "-o", plugin)
    return plugin
