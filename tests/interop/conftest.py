"""Fixtures for the tests against real frameworks, which ./dev interop runs."""

from pathlib import Path
from types import SimpleNamespace

import pytest

CONFORMANCE = Path(__file__).parent / "conformance"


@pytest.fixture(scope="session")
def conformance_plugin(opforge, root, tmp_path_factory):
    """The path of one plugin with the ops of conformance/*.cc, Swish, NearestK and RepeatRows."""
    plugin = tmp_path_factory.mktemp("conformance") / "conformance.so"
    samples = [root / "user_ops" / f"{name}.cc" for name in ("swish", "nearest_k", "repeat_rows")]
    opforge("build", *sorted(CONFORMANCE.glob("*.cc")), *samples, "-O1", "-o", plugin)
    return plugin


STAMP = """
#include "opforge/op.h"
using namespace opforge;

struct StampOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    for (int32& element : y->flat<int32>()) element = VERSION;
  }
};
REGISTER_OP("Stamp").Input("x: float").Output("y: int32[VERSION]")MORE;
REGISTER_KERNEL_BUILDER(Name("Stamp").Device(DEVICE_CPU), StampOp);
"""


@pytest.fixture(scope="session")
def versions(build_plugin):
    """Three builds of the op Stamp, which give [1], [2, 2] and [3, 3, 3]."""

    def build(version, more=""):
        return build_plugin(STAMP.replace("VERSION", str(version)).replace("MORE", more))

    return SimpleNamespace(
        first=build(1), same_signature=build(2), new_attr=build(3, '.Attr("extra: int")')
    )
