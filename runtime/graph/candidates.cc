#include "runtime/graph/candidates.h"

#include <algorithm>
#include <string>

#include "framework/host/kernel.h"
#include "opforge/base/errors.h"

namespace opforge::runtime {
namespace {

constexpr char kSoftHint[] = "With soft placement, the node may run on another device.";

std::string Names(const std::vector<const Device*>& devices) {
  return StrJoin(devices, " or ", [](const Device* device) { return device->full_name(); });
}

Status WithLine(const Status& status, std::string_view line) {
  return Status(status.code(), StrCat(status.message(), "\n", line));
}

}  // namespace

void Candidates::Find(Span<const Node*> group, const Device* pinned) {
  list_.clear();
  for (const Device& device : devices_.all) {
    if (pinned == nullptr || pinned == &device) list_.push_back(&device);
  }
  // Kernels come first, as soft placement can overlook a request but cannot make a kernel.
  size_t refused = 0;
  for (const auto narrow : {&Candidates::KeepThoseWithKernels, &Candidates::KeepThoseRequested}) {
    refused = 0;
    for (const Node* node : group) {
      if (refusals_.count(node) == 0) {
        Status status = (this->*narrow)(node, group[0]);
        if (!status.ok()) refusals_.emplace(node, std::move(status));
      }
      refused += refusals_.count(node);
    }
  }
  if (refused == group.size()) list_.clear();
  KeepTheBest(group);
}

Status Candidates::RefusalOf(const Node* node) const {
  const auto found = refusals_.find(node);
  return found == refusals_.end() ? OkStatus() : found->second;
}

std::shared_ptr<const host::BoundOp> Candidates::OpOf(const Node* node) const {
  std::shared_ptr<const host::BoundOp> op;
  versions_.Find(*node, &op).IgnoreError();  // Whoever makes the node's kernel reports it.
  return op;
}

template <typename Predicate>
bool Candidates::Keep(Predicate is_kept) {
  if (std::none_of(list_.begin(), list_.end(), is_kept)) return false;
  list_.erase(std::remove_if(list_.begin(), list_.end(), [&](auto* d) { return !is_kept(d); }),
              list_.end());
  return true;
}

// A member whose own request cannot be met must not narrow the choice for the others.
Status Candidates::KeepThoseWithKernels(const Node* node, const Node* first) {
  const std::shared_ptr<const host::BoundOp> op = OpOf(node);
  const auto has_kernel = [&](const Device* device) {
    return host::FindKernel(*op, device->name().type) != nullptr;
  };
  DeviceName wanted;
  if (!is_soft_) OPFORGE_RETURN_IF_ERROR(DeviceName::Parse(node->device, &wanted));
  std::vector<const Device*> lacking;
  bool is_possible = false, has_any_kernel = false;
  for (const Device& device : devices_.all) {
    const bool can_run = has_kernel(&device);
    has_any_kernel |= can_run;
    if (!wanted.Matches(device.name())) continue;
    is_possible |= can_run;
    if (!can_run) lacking.push_back(&device);
  }
  if (is_possible) {
    return Keep(has_kernel) ? OkStatus() : Conflict(node, first, "it has no kernel for that");
  }
  const Status status = lacking.empty()
                            ? op->Blame(devices_.NoMatch(node->device))
                            : WithLine(host::NoKernel(*op, Names(lacking)), devices_.DebugString());
  return has_any_kernel ? WithLine(status, kSoftHint) : status;
}

Status Candidates::KeepThoseRequested(const Node* node, const Node* first) {
  if (node->device.empty()) return OkStatus();
  DeviceName wanted;
  OPFORGE_RETURN_IF_ERROR(DeviceName::Parse(node->device, &wanted));
  const auto matches = [&](const Device* device) { return wanted.Matches(device->name()); };
  if (Keep(matches)) return OkStatus();
  if (!is_soft_) {
    return WithLine(Conflict(node, first, StrCat("it asks for '", node->device, "'")), kSoftHint);
  }
  wanted.index = -1;  // Another of its type, or else anything in its task.
  if (Keep(matches)) return OkStatus();
  wanted.type.clear();
  Keep(matches);
  return OkStatus();
}

void Candidates::KeepTheBest(Span<const Node*> group) {
  is_indifferent_ = true;
  prefers_accelerator_ = false;
  if (list_.size() < 2) return;
  const auto has_own_kernel = [&](const Device* device) {
    return std::any_of(group.begin(), group.end(), [&](const Node* node) {
      if (refusals_.count(node) != 0) return false;
      return (*host::FindKernel(*OpOf(node), device->name().type))->device != "DEFAULT";
    });
  };
  const size_t before = list_.size();
  if (Keep([&](const Device* device) { return !device->is_cpu() && has_own_kernel(device); })) {
    prefers_accelerator_ = list_.size() < before;
    is_indifferent_ = false;
  } else {
    is_indifferent_ = !Keep(has_own_kernel);
  }
}

Status Candidates::Conflict(const Node* node, const Node* first, std::string_view problem) const {
  const std::string others =
      node == first ? "the nodes that use it" : StrCat("'", first->name(), "'");
  return node->op->Blame(errors::InvalidArgument("it must be on one device with ", others,
                                                 ", as they share a variable or a resource. That ",
                                                 "means ", Names(list_), ", but ", problem, "."));
}

}  // namespace opforge::runtime
