#include "framework/binding/kernel_cache.h"

#include <algorithm>
#include <utility>

#include "framework/binding/eager_call.h"
#include "framework/host/registry/process_lock.h"
#include "opforge/base/attr_kind.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

// A key holds the elements of tensor attrs. A stateless kernel with a larger key is not kept idle.
constexpr size_t kMaxIdleKeyBytes = size_t{1} << 16;

// The key can use the definition's address, because a live kernel keeps that definition alive.
std::string KeyOf(const host::BoundOp& node, const host::Accelerator* device) {
  detail::AttrKey key;
  key.AddNumber(reinterpret_cast<intptr_t>(&node.def()));
  key.AddNumber(static_cast<int64_t>(node.registered()->generation));
  key.AddNumber(reinterpret_cast<intptr_t>(device));
  // The attrs decide everything about the arguments, except which optional inputs are given.
  key.AddNumber(node.num_inputs);
  for (int i = 0; i < static_cast<int>(node.def().inputs.size()); ++i)
    key.AddNumber(node.input_range(i).size());
  for (int i = 0; i < static_cast<int>(node.def().attrs.size()); ++i)
    key.AddValue(node.attr(i).abi());
  for (const auto& [name, value] : node.notes()) {
    key.AddText(name);
    key.AddValue(value.abi());
  }
  return key.bytes();
}

}  // namespace

KernelCache::SharedKernel KernelCache::Find(const host::BoundOp& node, host::Accelerator* device) {
  const std::string key = KeyOf(node, device);
  SharedKernel evicted;
  const host::ProcessLock lock(host::ProcessLock::kRegistries);
  return Look(key, &evicted);
}

Status KernelCache::FindOrCreate(std::shared_ptr<const host::BoundOp> node,
                                 host::Accelerator* device, SharedKernel* kernel) {
  if ((*kernel = Find(*node, device)) != nullptr) return OkStatus();
  SharedKernel made, evicted;
  OPFORGE_RETURN_IF_ERROR(NewEagerKernel(node, device, &made));

  const std::string key = KeyOf(*node, device);
  const host::ProcessLock lock(host::ProcessLock::kRegistries);
  if ((*kernel = Look(key, &evicted)) != nullptr) return OkStatus();
  if (node->def().is_stateful) {
    if (stateful_.size() == kMaxStatefulKernels) {
      return errors::ResourceExhausted(
          node->def().name,
          " is stateful, so it keeps a kernel for each set of attr values and input types, and ",
          "may have at most ", kMaxStatefulKernels, ". Pass a value that varies as an input");
    }
    stateful_.push_back(made);
  }
  if (by_key_.size() >= next_sweep_ || key.size() > kMaxIdleKeyBytes) ForgetExpired();
  by_key_[key] = made;
  *kernel = Look(key, &evicted);
  return OkStatus();
}

KernelCache::SharedKernel KernelCache::Look(const std::string& key, SharedKernel* evicted) {
  const auto found = by_key_.find(key);
  SharedKernel kernel = found == by_key_.end() ? nullptr : found->second.lock();
  if (kernel == nullptr || kernel->node().def().is_stateful || key.size() > kMaxIdleKeyBytes)
    return kernel;
  recent_.erase(std::remove(recent_.begin(), recent_.end(), kernel), recent_.end());
  recent_.push_back(kernel);
  if (recent_.size() > max_idle_) {
    *evicted = std::move(recent_.front());
    recent_.erase(recent_.begin());
  }
  return kernel;
}

void KernelCache::ForgetExpired() {
  for (auto entry = by_key_.begin(); entry != by_key_.end();)
    entry = entry->second.expired() ? by_key_.erase(entry) : std::next(entry);
  next_sweep_ = std::max(next_sweep_, 2 * by_key_.size());
}

}  // namespace opforge::binding
