// A plugin with $NUM_OPS ops, each with a kernel.

#include <cstdlib>
#include <deque>
#include <string>

#include "opforge/plugin_abi.h"

namespace {

constexpr OF_Clause kSpecs[] = {
    {OF_CLAUSE_INPUT, __LINE__, OF_LITERAL("x: T[N]"), 0},
    {OF_CLAUSE_OUTPUT, __LINE__, OF_LITERAL("y: T[N]"), 0},
    {OF_CLAUSE_ATTR, __LINE__, OF_LITERAL("T: {float, double}"), 0},
};
constexpr OF_Clause kDevice = {OF_CLAUSE_DEVICE, __LINE__, OF_LITERAL("CPU"), 0};

OF_Status* Compute(void* /*kernel*/, OF_Frame* frame) {
  return frame->node->host->set_output(frame, 0, frame->inputs[0]);
}

struct Declarations {
  std::string name;
  OF_OpDecl op = {};
  OF_KernelDecl kernel = {};
};

}  // namespace

const OF_Manifest* OF_PluginManifest() {
  static std::deque<Declarations> all;
  static OF_Manifest manifest = {};
  manifest.struct_size = sizeof(manifest);
  manifest.abi_level = 1;
  for (const size_t count = std::stoul(std::getenv("NUM_OPS")); all.size() < count;) {
    auto& [name, op, kernel] = all.emplace_back();
    name = "Op" + std::to_string(all.size());
    op.struct_size = sizeof(op);
    op.next = manifest.ops;
    op.statement = {{name.data(), name.size()}, OF_LITERAL(__FILE__), __LINE__, 3, kSpecs};
    kernel.struct_size = sizeof(kernel);
    kernel.next = manifest.kernels;
    kernel.statement = {op.statement.op, OF_LITERAL(__FILE__), __LINE__, 1, &kDevice};
    kernel.compute = Compute;
    manifest.ops = &op;
    manifest.kernels = &kernel;
  }
  return &manifest;
}
