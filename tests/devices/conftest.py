import opforge
import pytest


@pytest.fixture(scope="module")
def gpus(simulator):
    library = opforge.load_op_library(simulator)
    yield library
    library.unload()
