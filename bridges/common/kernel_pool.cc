#include "bridges/common/kernel_pool.h"

#include <utility>

#include "opforge/base/attr_kind.h"

namespace opforge::bridges {
namespace {

// Bytes that are equal only for equal uses of one version of an op.
std::string KeyOf(const Op& op, const KernelRequest& use) {
  detail::AttrKey key;
  key.AddText(op.name());
  key.AddNumber(static_cast<int64_t>(OF_OpGeneration(op.handle())));
  for (const AttrValue& list :
       {AttrValue(use.argument_sizes), AttrValue(use.input_types), AttrValue(use.output_types)}) {
    key.AddValue(list.abi());
  }
  for (const auto& [name, value] : use.attrs) {
    key.AddText(name);
    key.AddValue(value.abi());
  }
  return key.bytes();
}

}  // namespace

KernelPool& KernelPool::Get() {
  static auto* const pool = new KernelPool;
  return *pool;
}

void* KernelPool::Find(const Op& op, const KernelRequest& use,
                       const std::function<std::shared_ptr<void>()>& make) {
  std::string key = op.info().is_stateful != 0 ? "" : KeyOf(op, use);
  const std::lock_guard lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    ++entries_.at(found->second).users;
    return found->second;
  }
  std::shared_ptr<void> kernel = make();
  void* const address = kernel.get();
  const Entry& entry = entries_[address] = {std::move(kernel), std::move(key), 1};
  if (!entry.key.empty()) by_key_[entry.key] = address;
  return address;
}

void KernelPool::Release(void* kernel) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(kernel);
  if (found == entries_.end() || --found->second.users > 0) return;
  by_key_.erase(found->second.key);
  entries_.erase(found);
}

}  // namespace opforge::bridges
