from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def echo_plugin(build_plugin):
    return build_plugin(Path(__file__).with_name("echo_ops.cc"), name="echo")
