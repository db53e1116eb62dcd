#include "framework/binding/find_op.h"

#include <string>
#include <utility>

#include "framework/host/registry/standard.h"

namespace opforge::binding {
namespace {

// Null if the library has no such op.
std::shared_ptr<const host::Op> FindOwnOp(const host::Snapshot& ops,
                                          const std::shared_ptr<const host::Library>& library,
                                          std::string_view name) {
  if (host::IsStandard(*library)) return ops.FindStandard(name);
  const std::string full = StrCat(library->prefix, library->prefix.empty() ? "" : ">", name);
  const auto loaded = ops.ops.find(full);
  if (loaded != ops.ops.end() && loaded->second->definition.library == library) {
    return loaded->second;
  }
  host::Op op;
  for (const host::OpDef& def : library->ops) {
    if (def.name == full) op.definition = {&def, library};
  }
  if (op.definition.def == nullptr) return nullptr;
  for (const host::KernelDef& kernel : library->kernels) {
    if (kernel.op == full) op.kernels.push_back({&kernel, library});
  }
  for (const host::GradientDef& gradient : library->gradients) {
    if (gradient.op == full) op.gradient = {&gradient, library};
  }
  for (const host::GradientDef& tangent : library->tangents) {
    if (tangent.op == full) op.tangent = {&tangent, library};
  }
  return std::make_shared<const host::Op>(std::move(op));
}

}  // namespace

Status FindOpFor(const std::shared_ptr<const host::Library>& library, const host::Snapshot& ops,
                 std::string_view name, std::shared_ptr<const host::Op>* op) {
  if (!name.empty() && name[0] == '>') return ops.Find(name.substr(1), op);
  *op = FindOwnOp(ops, library, name);
  return *op != nullptr ? OkStatus() : ops.Find(name, op);
}

}  // namespace opforge::binding
