// PyTorch's stable ABI. torch::stable and torch::headeronly give other names to the types and
// functions of `at`.

#ifndef OPFORGE_COMPAT_TORCH_STABLE_H_
#define OPFORGE_COMPAT_TORCH_STABLE_H_

#include <cstdint>

#include "opforge/compat/torch/functions.h"
#include "opforge/compat/torch/library.h"

// A handle for a value on the stack of a boxed kernel. The handle is valid until the kernel
// returns.
using StableIValue = uint64_t;
using AOTITorchError = int32_t;

namespace opforge::aten {
StableIValue ToStack(IValue value);
const IValue& FromStack(StableIValue value);
}  // namespace opforge::aten

namespace torch::headeronly {

using namespace ::at;
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
          typename Index = int64_t>
using HeaderOnlyTensorAccessor = TensorAccessor<T, kRank, Traits, Index>;
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
          typename Index = int64_t>
using HeaderOnlyGenericPackedTensorAccessor = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <typename T>
using HeaderOnlyArrayRef = ArrayRef<T>;
using IntHeaderOnlyArrayRef = IntArrayRef;

}  // namespace torch::headeronly

namespace torch::stable {

using namespace ::at;

// The functions below take the settings of TensorOptions as separate parameters.
#define OPFORGE_SETTINGS                                                               \
  optional<ScalarType> type = {}, optional<Layout> = {}, optional<Device> device = {}, \
                       optional<bool> = {}
inline Tensor empty(IntArrayRef sizes, OPFORGE_SETTINGS, optional<MemoryFormat> format = {}) {
  return at::empty(sizes, TensorOptions().dtype(type).device(device), format);
}
inline Tensor full(IntArrayRef sizes, double value, OPFORGE_SETTINGS) {
  return at::full(sizes, value, TensorOptions().dtype(type).device(device));
}
inline Tensor new_empty(const Tensor& self, IntArrayRef sizes, OPFORGE_SETTINGS) {
  return self.new_empty(sizes, TensorOptions().dtype(type).device(device));
}
inline Tensor new_zeros(const Tensor& self, IntArrayRef sizes, OPFORGE_SETTINGS) {
  return self.new_zeros(sizes, TensorOptions().dtype(type).device(device));
}
inline Tensor to(const Tensor& self, OPFORGE_SETTINGS) {
  return self.to(TensorOptions().dtype(type).device(device));
}
#undef OPFORGE_SETTINGS
inline Tensor to(const Tensor& self, Device device) { return self.to(device); }
inline Tensor& copy_(const Tensor& self, const Tensor& source, optional<bool> = {}) {
  return self.copy_(source);
}
inline Tensor subtract(const Tensor& a, const Tensor& b, double alpha = 1) {
  return a.sub(b, alpha);
}

namespace accelerator {
using at::DeviceGuard;
using at::DeviceIndex;
}  // namespace accelerator

namespace detail {
template <typename T>
StableIValue from(const T& value) {
  return opforge::aten::ToStack(IValue(value));
}
template <typename T>
T to(StableIValue value) {
  return opforge::aten::FromStack(value).to<T>();
}
}  // namespace detail

}  // namespace torch::stable

using torch::stable::detail::from;
using torch::stable::detail::to;

// Calls one of the plugin's own operators, and throws for any other.
AOTITorchError torch_call_dispatcher(const char* name, const char* overload, StableIValue* stack,
                                     uint64_t version = 0);
#define aoti_torch_call_dispatcher torch_call_dispatcher

#define TORCH_ABI_VERSION 0
#define TORCH_ERROR_CODE_CHECK(call) AT_ASSERT((call) == 0)
#define TORCH_BOX TORCH_FN
#define STABLE_TORCH_LIBRARY TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_IMPL TORCH_LIBRARY_IMPL

#endif  // OPFORGE_COMPAT_TORCH_STABLE_H_
