#include "bridges/common/kernel_pool.h"

#include <utility>

#include "opforge/base/text_tensor.h"

namespace opforge::bridges {
namespace {

// Bytes that are equal only for equal uses of one version of an op.
class Key {
 public:
  Key(const Op& op, const KernelRequest& use) {
    Add(op.name());
    Add(OF_OpGeneration(op.handle()));
    Add(use.argument_sizes);
    Add(use.input_types);
    Add(use.output_types);
    for (const auto& [name, value] : use.attrs) {
      Add(name);
      Add(value);
    }
  }

  std::string Take() && { return std::move(bytes_); }

 private:
  template <typename T>
  void Add(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else {
      Add(value.size());
      for (const auto& element : value) Add(element);
    }
  }

  void Add(const OF_String& text) { Add(View(text)); }

  void Add(const PartialTensorShape& shape) {
    Add(shape.unknown_rank());
    Add(shape.dim_sizes());
  }

  void Add(const Tensor& tensor) {
    Add(tensor.dtype());
    Add(tensor.shape().dim_sizes());
    if (tensor.dtype() == DT_STRING) return Add(detail::AbiStrings(tensor));
    bytes_ += tensor.tensor_data();
  }

  void Add(const AttrValue& value) {
    Add(value.is_list());
    Add(value.ints());
    Add(value.floats());
    Add(value.bools());
    Add(value.strings());
    Add(value.types());
    Add(value.shapes());
    Add(value.tensors());
  }

  std::string bytes_;
};

}  // namespace

KernelPool& KernelPool::Get() {
  static auto* const pool = new KernelPool;
  return *pool;
}

void* KernelPool::Find(const Op& op, const KernelRequest& use,
                       const std::function<std::shared_ptr<void>()>& make) {
  std::string key = op.info().is_stateful != 0 ? "" : Key(op, use).Take();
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
