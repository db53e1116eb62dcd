import opforge.torch
import pytest


@pytest.fixture(scope="session")
def ext(root):
    """The module of bound.cc. The operators of operators.cc are in torch.ops.demo."""
    sources = [root / "tests/extensions" / name for name in ("bound.cc", "operators.cc")]
    return opforge.torch.load_extension("bound", sources, extra_cflags=["-O1 --cpu=x86-64"])


@pytest.fixture(scope="session")
def smooth(root):
    sources = [root / "examples/extension" / name for name in ("smooth.cc", "smooth_spec.cc")]
    return opforge.torch.load_extension("smooth", sources)
