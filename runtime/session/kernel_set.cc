#include "runtime/session/kernel_set.h"

#include <utility>

#include "framework/host/device_tensors.h"

namespace opforge::runtime {
namespace {

std::string SharingKey(const host::BoundOp& op, const Device& device) {
  std::string key = StrCat(op.node_name(), " ", op.def().name, " ", device.full_name());
  for (int i = 0; i < op.num_inputs; ++i) StrAppend(&key, " ", op.input_type(i));
  for (int i = 0; i < op.num_outputs; ++i) StrAppend(&key, ":", op.output_type(i));
  return key;
}

}  // namespace

KernelSet::KernelSet(const Graph* graph, const SessionOptions& options)
    : graph_(*graph),
      versions_(graph->registry().snapshot()),
      devices_(FindDevices(versions_.loaded(), options.task)),
      placer_(graph, &devices_, &versions_, options.soft_placement),
      shared_(options.kernels) {}

Status KernelSet::Add(Span<const Node*> nodes) {
  OPFORGE_RETURN_IF_ERROR(placer_.Place(nodes));
  OPFORGE_RETURN_IF_ERROR(versions_.CheckGradients(graph_, nodes));
  kernels_.resize(graph_.num_nodes());
  for (const Node* node : nodes) {
    if (kernels_[node->id] != nullptr) continue;
    std::shared_ptr<const host::BoundOp> op;
    OPFORGE_RETURN_IF_ERROR(versions_.Find(*node, &op));
    const Device& device = placer_.DeviceOf(node);
    std::unique_ptr<host::Kernel> made;
    const auto make = [&] {
      return host::Kernel::Create(op, device.accelerator(), device.full_name(), &made);
    };
    if (shared_ == nullptr) {
      OPFORGE_RETURN_IF_ERROR(make());
      kernels_[node->id] = own_.emplace_back(std::move(made)).get();
      continue;
    }
    std::shared_ptr<host::Kernel>& shared = (*shared_)[SharingKey(*op, device)];
    if (shared == nullptr) {
      OPFORGE_RETURN_IF_ERROR(make());
      shared = std::move(made);
    }
    kernels_[node->id] = shares_.emplace_back(shared).get();
  }
  return OkStatus();
}

Status KernelSet::Of(const SendRecv& pair, const host::Kernel** kernel) {
  auto& mover = movers_[{pair.tensor.node, pair.tensor.index, pair.from, pair.to}];
  if (mover == nullptr) OPFORGE_RETURN_IF_ERROR(NewMover(pair, &mover));
  *kernel = mover.get();
  return OkStatus();
}

Status KernelSet::NewMover(const SendRecv& pair, std::unique_ptr<host::Kernel>* kernel) const {
  const host::BoundOp& source = *pair.tensor.node->op;
  const DataType dtype = pair.tensor.dtype();
  const bool is_constant = pair.from != OfFeeds() && source.def().name == "Const";
  host::Signature signature = {{1}, {dtype}, {}};
  if (is_constant) {
    Tensor copy;
    OPFORGE_RETURN_IF_ERROR(source.Blame(host::CopyTensorTo(
        pair.to->accelerator(), {}, source.FindAttr("value")->tensors()[0], &copy)));
    signature = {{}, {}, {{"value", copy}, {"dtype", dtype}}};
  }
  std::shared_ptr<const host::Op> op;
  OPFORGE_RETURN_IF_ERROR(versions_.loaded().Find(is_constant ? "Const" : "Identity", &op));
  const DeviceName& to = pair.to->name();
  std::shared_ptr<const host::BoundOp> node;
  OPFORGE_RETURN_IF_ERROR(host::BoundOp::Bind(
      std::move(op), StrCat(pair.tensor, " to ", to.type, ":", to.index), signature, &node));
  return host::Kernel::CreateMover(std::move(node),
                                   pair.from == nullptr ? nullptr : pair.from->accelerator(),
                                   pair.to->accelerator(), kernel);
}

const Device* KernelSet::OfOutput(Output tensor) const {
  const bool is_on_cpu = Of(tensor.node).output_memory(static_cast<int>(tensor.index)) == nullptr;
  return is_on_cpu ? cpu() : &placer_.DeviceOf(tensor.node);
}

const Device* KernelSet::OfInput(const Node* node, int index) const {
  return Of(node).input_memory(index) == nullptr ? cpu() : &placer_.DeviceOf(node);
}

}  // namespace opforge::runtime
