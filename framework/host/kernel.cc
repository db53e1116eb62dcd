#include "framework/host/kernel.h"

#include <algorithm>
#include <string>
#include <utility>

#include "framework/host/accelerator.h"
#include "framework/host/plugin_status.h"
#include "framework/host/spec/attrs.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

thread_local Accelerator* device_under_construction = nullptr;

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

// The lowest ABI level whose SDK knows the sizes of all the node's element types.
uint32_t LevelOfTypes(const BoundOp& node) {
  uint32_t level = 1;
  for (const int32_t dtype : Span<int32_t>(node.input_types, node.num_inputs + node.num_outputs))
    level = std::max(level, detail::LevelOf(dtype));
  return level;
}

const Registered<KernelDef>* FindExactly(const BoundOp& node, std::string_view device_type) {
  const Registered<KernelDef>* best = nullptr;
  for (const Registered<KernelDef>& kernel : node.registered()->kernels) {
    if (kernel->device != device_type || !Fits(*kernel.def, node)) continue;
    if (std::max(kernel.library->abi_level, 1u) < LevelOfTypes(node)) continue;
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
  if (LevelOfTypes(node) > 1) message += " (a plugin gets float8 only if it names such a type)";
  const auto& kernels = node.registered()->kernels;
  StrAppend(
      &message,
      kernels.empty()
          ? ". The op has no kernels: is REGISTER_KERNEL_BUILDER in a file that was not built in?"
          : ". The op's kernels are:");
  for (const Registered<KernelDef>& kernel : kernels) StrAppend(&message, "\n  ", *kernel.def);
  return node.Blame(errors::NotFound(message));
}

bool IsInHostMemory(const KernelDef& kernel, const ArgDef& argument, DataType dtype) {
  return detail::IsText(dtype) ||
         std::count(kernel.host_memory.begin(), kernel.host_memory.end(), argument.name) != 0;
}

Kernel::Kernel(std::shared_ptr<const BoundOp> node, const Registered<KernelDef>* registered)
    : compute_((*registered)->decl.compute),
      object_((*registered)->decl.user),
      declared_(&node->declared()),
      has_dims_(node->def().has_dims),
      is_async_(((*registered)->decl.flags & OF_KERNEL_ASYNC) != 0),
      substitutes_(declared_ != node.get() || node->num_results() != node->num_outputs),
      is_plain_(
          !is_async_ && !substitutes_ && !node->def().is_random && !HasRef(node->def().outputs) &&
          std::none_of(node->output_types, node->output_types + node->num_outputs, detail::IsText)),
      needs_zeros_(((*registered)->decl.promises & OF_KERNEL_WRITES_ALL_OUTPUTS) == 0),
      may_keep_tensors_(node->def().is_stateful),
      memo_(*declared_),
      node_(std::move(node)),
      registered_(registered) {}

Kernel::~Kernel() {
  const OF_KernelDecl& decl = registered()->decl;
  if (is_created_ && decl.destroy != nullptr) decl.destroy(object_);
  delete extras_.load();
}

Kernel::Extras& Kernel::extras() const {
  Extras* known = extras_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto made = std::make_unique<Extras>();
  return extras_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Status Kernel::Create(std::shared_ptr<const BoundOp> node, std::unique_ptr<Kernel>* kernel) {
  return Construct(std::move(node), "CPU", kernel);
}

Status Kernel::Create(std::shared_ptr<const BoundOp> node, Accelerator* device,
                      std::string_view device_name, std::unique_ptr<Kernel>* kernel) {
  if (device == nullptr) return Create(std::move(node), kernel);
  // A constructor may use the device too.
  OPFORGE_RETURN_IF_ERROR(node->Blame(device->Ask(&OF_DeviceDecl::begin_kernel)));
  std::unique_ptr<Kernel> made;
  Accelerator* const outer = std::exchange(device_under_construction, device);
  Status status =
      Status::Adopt(detail::Guard([&] { return Construct(node, device->type(), &made); }));
  device_under_construction = outer;
  status.Update(node->Blame(device->Ask(&OF_DeviceDecl::end_kernel)));
  OPFORGE_RETURN_IF_ERROR(status);

  const auto memory = [&](const ArgDef& argument, DataType dtype) {
    return IsInHostMemory(*made->registered().def, argument, dtype) ? nullptr : device;
  };
  Site site = {device, std::string(device_name), {}, {}};
  for (int i = 0; i < node->num_inputs; ++i) {
    site.inputs.push_back(node->IsSeed(i) ? nullptr
                                          : memory(node->input_argument(i), node->input_type(i)));
  }
  for (int i = 0; i < node->num_outputs; ++i) {
    site.outputs.push_back(memory(node->output_argument(i), node->output_type(i)));
  }
  made->MoveTo(std::move(site));
  *kernel = std::move(made);
  return OkStatus();
}

Status Kernel::CreateMover(std::shared_ptr<const BoundOp> node, Accelerator* from, Accelerator* to,
                           std::unique_ptr<Kernel>* kernel) {
  OPFORGE_RETURN_IF_ERROR(Create(std::move(node), kernel));
  (*kernel)->MoveTo({nullptr, "", {from}, {to}});
  return OkStatus();
}

Accelerator* Kernel::DeviceUnderConstruction() { return device_under_construction; }

void Kernel::MoveTo(Site site) {
  site_ = std::make_unique<Site>(std::move(site));
  is_plain_ = false;
}

Status Kernel::Construct(std::shared_ptr<const BoundOp> node, std::string_view device_type,
                         std::unique_ptr<Kernel>* kernel) {
  const Registered<KernelDef>* registered = FindKernel(*node, device_type);
  if (registered == nullptr) return NoKernel(*node, device_type);
  std::unique_ptr<Kernel> made(new Kernel(std::move(node), registered));
  if (made->is_async() && made->node().changes_variables()) {
    return made->node().Blame(
        errors::Unimplemented("an asynchronous kernel cannot take a Ref input, whose variable is "
                              "locked during the call"));
  }
  if (const OF_KernelDecl& decl = (*registered)->decl; decl.create != nullptr) {
    const Status status = FromPlugin(decl.create(decl.user, made->declared_, &made->object_));
    if (!status.ok()) return made->node().Blame(status);
    made->is_created_ = true;
  }
  *kernel = std::move(made);
  return OkStatus();
}

}  // namespace opforge::host
