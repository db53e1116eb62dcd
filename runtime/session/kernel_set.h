// KernelSet: a local session's kernels, each on its device, and the kernels that move tensors
// between devices.

#ifndef OPFORGE_RUNTIME_SESSION_KERNEL_SET_H_
#define OPFORGE_RUNTIME_SESSION_KERNEL_SET_H_

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "framework/host/kernel.h"
#include "opforge/base/status.h"
#include "runtime/device/device.h"
#include "runtime/graph/op_versions.h"
#include "runtime/graph/partition.h"
#include "runtime/graph/place.h"
#include "runtime/session/session.h"

namespace opforge::runtime {

// Kernels are shared by all of a session's plans, and live as long as the set. The set's places are
// the devices' memories. A feed may be in any memory, so feeds have a place of their own.
class KernelSet final : public Places {
 public:
  KernelSet(const Graph* graph, const SessionOptions& options);

  const Devices& devices() const { return devices_; }
  const std::shared_ptr<const host::Snapshot>& loaded() const { return versions_.snapshot(); }
  const Placer& placer() const { return placer_; }

  // Places those nodes that have no kernel yet, and runs their constructors.
  Status Add(Span<const Node*> nodes);
  const host::Kernel& Of(const Node* node) const { return *kernels_[node->id]; }

  // Finds the kernel for a pair. Within a process, one kernel is both the Send and the Recv, and
  // its input is the pair's tensor. A constant is instead copied once, by this call, and its kernel
  // has no input.
  Status Of(const SendRecv& pair, const host::Kernel** kernel);

  const Device* OfOutput(Output tensor) const override;
  const Device* OfInput(const Node* node, int index) const override;
  const Device* OfNode(const Node* /*node*/) const override { return cpu(); }
  const Device* OfFeeds() const override { return nullptr; }
  const Device* OfFetches() const override { return cpu(); }

 private:
  const Device* cpu() const { return &devices_.all.front(); }
  Status NewMover(const SendRecv& pair, std::unique_ptr<host::Kernel>* kernel) const;

  const Graph& graph_;
  OpVersions versions_;
  const Devices devices_;
  Placer placer_;
  SharedKernels* const shared_;
  std::vector<const host::Kernel*> kernels_;  // By node id.
  // Only a kernel that is shared pays for a count of its owners, as a graph may have millions.
  std::vector<std::unique_ptr<host::Kernel>> own_;
  std::vector<std::shared_ptr<host::Kernel>> shares_;
  std::map<std::tuple<const Node*, int64_t, const Device*, const Device*>,
           std::unique_ptr<host::Kernel>>
      movers_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_KERNEL_SET_H_
