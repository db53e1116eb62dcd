#include "framework/host/kernel.h"

#include <algorithm>
#include <string>
#include <utility>

#include "framework/host/spec/attrs.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

std::string_view LabelOf(const BoundOp& node) {
  const AttrValue* label = node.FindAttr("_kernel");
  return label == nullptr || label->strings().empty() ? "" : detail::View(label->strings()[0]);
}

bool Fits(const KernelDef& kernel, const BoundOp& node) {
  for (const KernelDef::Constraint& constraint : kernel.constraints) {
    for (DataType dtype : node.FindAttr(constraint.attr)->types()) {
      if (std::count(constraint.allowed.begin(), constraint.allowed.end(), dtype) == 0)
        return false;
    }
  }
  return kernel.label == LabelOf(node);
}

const Registered<KernelDef>* FindExactly(const BoundOp& node, std::string_view device_type) {
  const Registered<KernelDef>* best = nullptr;
  for (const Registered<KernelDef>& kernel : node.registered()->kernels) {
    if (kernel->device != device_type || !Fits(*kernel.def, node)) continue;
    if (best == nullptr || kernel->priority > (*best)->priority) best = &kernel;
  }
  return best;
}

bool HasRef(const std::vector<ArgDef>& args) {
  return std::any_of(args.begin(), args.end(), [](const ArgDef& arg) { return arg.is_ref; });
}

}  // namespace

const Registered<KernelDef>* FindKernel(const BoundOp& node, std::string_view device_type) {
  const Registered<KernelDef>* kernel = FindExactly(node, device_type);
  return kernel != nullptr ? kernel : FindExactly(node, "DEFAULT");
}

Status NoKernel(const BoundOp& node, std::string_view devices) {
  std::string message = StrCat("there is no kernel for ", devices);
  for (size_t i = 0; i < node.def().attrs.size(); ++i) {
    const AttrValue& value = node.attr(static_cast<int>(i));
    if (value.kind() == OF_ATTR_TYPE)
      StrAppend(&message, ", ", node.def().attrs[i].name, " = ", AttrToString(value));
  }
  if (!LabelOf(node).empty()) StrAppend(&message, ", label '", LabelOf(node), "'");
  const auto& kernels = node.registered()->kernels;
  StrAppend(
      &message,
      kernels.empty()
          ? ". The op has no kernels: is REGISTER_KERNEL_BUILDER in a file that was not built in?"
          : ". The op's kernels are:");
  for (const Registered<KernelDef>& kernel : kernels) StrAppend(&message, "\n  ", *kernel.def);
  return node.Blame(errors::NotFound(message));
}

Kernel::Kernel(std::shared_ptr<const BoundOp> node, const Registered<KernelDef>* registered)
    : compute_((*registered)->decl.compute),
      object_((*registered)->decl.user),
      has_dims_(node->def().has_dims),
      is_async_(((*registered)->decl.flags & OF_KERNEL_ASYNC) != 0),
      is_plain_(
          !has_dims_ && !is_async_ && !HasRef(node->def().outputs) &&
          std::none_of(node->output_types, node->output_types + node->num_outputs, detail::IsText)),
      node_(std::move(node)),
      registered_(registered) {}

Kernel::~Kernel() {
  const OF_KernelDecl& decl = registered()->decl;
  if (is_created_ && decl.destroy != nullptr) decl.destroy(object_);
}

Status Kernel::Create(std::shared_ptr<const BoundOp> node, std::string_view device_type,
                      std::unique_ptr<Kernel>* kernel) {
  const Registered<KernelDef>* registered = FindKernel(*node, device_type);
  if (registered == nullptr) return NoKernel(*node, device_type);
  std::unique_ptr<Kernel> made(new Kernel(std::move(node), registered));
  if (made->is_async() && HasRef(made->node().def().inputs)) {
    return made->node().Blame(
        errors::Unimplemented("an asynchronous kernel cannot take a Ref input, whose variable is "
                              "locked during the call"));
  }
  if (const OF_KernelDecl& decl = (*registered)->decl; decl.create != nullptr) {
    const Status status = Status::Adopt(decl.create(decl.user, &made->node(), &made->object_));
    if (!status.ok()) return made->node().Blame(status);
    made->is_created_ = true;
  }
  *kernel = std::move(made);
  return OkStatus();
}

}  // namespace opforge::host
