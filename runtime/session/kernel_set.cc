#include "runtime/session/kernel_set.h"

#include <utility>

#include "framework/host/device_tensors.h"

namespace opforge::runtime {

KernelSet::KernelSet(const Graph* graph, const DeviceName& task, bool soft_placement)
    : graph_(*graph),
      versions_(graph->registry().snapshot()),
      devices_(FindDevices(versions_.loaded(), task)),
      placer_(graph, &devices_, &versions_, soft_placement) {}

Status KernelSet::Add(Span<const Node*> nodes) {
  OPFORGE_RETURN_IF_ERROR(placer_.Place(nodes));
  kernels_.resize(graph_.num_nodes());
  for (const Node* node : nodes) {
    if (kernels_[node->id] != nullptr) continue;
    std::shared_ptr<const host::BoundOp> op;
    OPFORGE_RETURN_IF_ERROR(versions_.Find(*node, &op));
    const Device& device = placer_.DeviceOf(node);
    OPFORGE_RETURN_IF_ERROR(host::Kernel::Create(std::move(op), device.accelerator(),
                                                 device.full_name(), &kernels_[node->id]));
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
