"""The debugging recipes of docs/building.md."""

import pytest

READS_TOO_FAR = """
#include "opforge/op.h"
using namespace opforge;
REGISTER_OP("Pick").Input("index: int32").Output("value: int32");
struct PickOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    const std::vector<int32> table = {10, 20};
    Tensor* value = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &value));
    value->scalar<int32>()() = table.data()[context->input(0).scalar<int32>()()];
  }
};
REGISTER_KERNEL_BUILDER(Name("Pick").Device(DEVICE_CPU), PickOp);
"""


def test_gdb_stops_in_a_kernel_and_shows_its_source(build_plugin, run, root, dist):
    plugin = build_plugin(root / "user_ops/my_op.cc", "--debug")
    gdb = ["gdb", "-batch", "-nx", "-ex", "set breakpoint pending on", "-ex", "break MyOp::Compute"]
    steps = ["-ex", "run", "-ex", "print context->input(1).NumElements()"]
    call = [dist / "bin/opforge", "call", "--plugin", plugin, "My", "msg=hi", "a=[3,2,1]"]
    output = run(*gdb, *steps, "--args", *call).stdout
    assert "Breakpoint 1, MyOp::Compute" in output
    assert "context->input(0).flat<string>()" in output
    assert "$1 = 3" in output


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_call_runs_a_sanitized_plugin_and_names_the_bad_line(build_plugin, opforge, call, compiler):
    plugin = build_plugin(READS_TOO_FAR, "--sanitize=address", "--debug", env={"CXX": compiler})
    assert call(plugin, "Pick", index=1) == {"value": 20}
    assert "Pick" in opforge("inspect", plugin).stdout
    report = opforge("call", "--plugin", plugin, "Pick", "index=2", status=1).stderr
    assert "heap-buffer-overflow" in report
    assert "plugin.cc:11" in report
