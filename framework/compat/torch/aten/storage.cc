#include "framework/compat/torch/aten/storage.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "framework/compat/torch/aten/call_scope.h"
#include "opforge/base/buffer.h"

namespace opforge::aten {

Sizes DenseStrides(at::IntArrayRef sizes) {
  Sizes strides(sizes.size());
  for (int64_t d = static_cast<int64_t>(sizes.size()), stride = 1; d-- > 0;
       stride *= std::max<int64_t>(sizes[d], 1))
    strides[d] = stride;
  return strides;
}

int64_t Extent(at::IntArrayRef sizes, at::IntArrayRef strides) {
  TORCH_CHECK(sizes.size() == strides.size(), "the sizes ", sizes, " do not go with the strides ",
              strides);
  int64_t extent = 1, reach = 0;
  for (size_t d = 0; d < sizes.size(); ++d) {
    TORCH_CHECK(sizes[d] >= 0, "the shape ", sizes, " has a negative size");
    TORCH_CHECK(strides[d] >= 0, "the strides ", strides, " must not be negative");
    TORCH_CHECK(!__builtin_mul_overflow(sizes[d] - 1, strides[d], &reach) &&
                    !__builtin_add_overflow(extent, reach, &extent) &&
                    extent < detail::kMaxTensorBytes,
                "the shape ", sizes, " is too large");
  }
  return std::count(sizes.begin(), sizes.end(), 0) != 0 ? 0 : extent;
}

std::shared_ptr<Storage> Allocate(int64_t bytes, at::Device device) {
  auto storage = std::make_shared<Storage>();
  storage->bytes = bytes;
  if (device.is_meta()) return storage;
  CallScope* const call = CallScope::Current();
  TORCH_CHECK(
      device.is_cpu() || (call != nullptr && call->device() == device),
      "a tensor cannot be made on ", device,
      ", as the call does not run there. Give the function a tensor that is on that device");
  if (call == nullptr) {
    storage->owner = Tensor(DT_UINT8, {bytes});
  } else {
    detail::ThrowIfFailed(
        call->context->allocate_temp(DT_UINT8, {bytes}, &storage->owner, device.is_cpu())
            .Release());
  }
  storage->begin = static_cast<char*>(storage->owner.abi().data);
  return storage;
}

void Reallocate(Storage* storage, int64_t bytes, at::Device device) {
  const std::shared_ptr<Storage> made = Allocate(bytes, device);
  CopyBytes(made->begin, device, storage->begin, device, std::min(bytes, storage->bytes));
  if (storage->deleter) std::exchange(storage->deleter, nullptr)(storage->begin);
  storage->begin = made->begin;
  storage->bytes = bytes;
  storage->owner = made->owner;
  storage->input = -1;
}

void CopyBytes(void* to, at::Device to_device, const void* from, at::Device from_device,
               int64_t bytes) {
  if (bytes == 0 || to_device.is_meta()) return;
  TORCH_CHECK(!from_device.is_meta(), "a tensor on the Meta device has no elements to read");
  if (to_device.is_cpu() && from_device.is_cpu()) return void(std::memmove(to, from, bytes));
  Gpu()->copy(to, !to_device.is_cpu(), from, !from_device.is_cpu(), bytes, CurrentStream());
}

at::Tensor ViewOf(In self, Sizes sizes, Sizes strides, int64_t offset) {
  const View& view = self.impl();
  const at::Tensor result(View{view.storage, std::move(sizes), std::move(strides), offset, 0,
                               view.type, view.device, view.history});
  // No gradient flows through a view that is made while recording is off.
  return HistoryOf(self).cell != nullptr && !at::GradMode::is_enabled() ? result.detach() : result;
}

at::Tensor FromSdk(const Tensor& tensor) {
  const OF_Tensor& abi = tensor.abi();
  View view;
  view.sizes.assign(OF_ShapeDims(&abi.shape), OF_ShapeDims(&abi.shape) + tensor.dims());
  const int64_t* strides = detail::StridesOf(abi);
  view.strides =
      strides == nullptr ? DenseStrides(view.sizes) : Sizes(strides, strides + tensor.dims());
  view.type = ToScalarType(tensor.dtype());
  if (abi.buffer != nullptr && abi.buffer->device != nullptr)
    view.device = CallScope::Current()->device();
  view.storage = std::make_shared<Storage>();
  view.storage->owner = tensor;
  view.storage->begin = static_cast<char*>(abi.data);

  Sizes reversed;
  for (int d = 0; d < tensor.dims(); ++d) {
    if (view.strides[d] >= 0) continue;
    reversed.push_back(d);
    view.strides[d] = -view.strides[d];
    view.storage->begin -= (view.sizes[d] - 1) * view.strides[d] * DataTypeSize(tensor.dtype());
  }
  view.storage->bytes = Extent(view.sizes, view.strides) * DataTypeSize(tensor.dtype());
  const at::Tensor shared(std::move(view));
  return reversed.empty() ? shared : shared.flip(reversed);
}

Tensor ToSdk(In tensor, at::Tensor* dense) {
  *dense = tensor.contiguous();
  const Tensor& owner = dense->impl().storage->owner;
  Tensor result;
  OF_Tensor& abi = result.abi();
  abi.dtype = ToDataType(dense->scalar_type());
  abi.data = dense->data_ptr();
  detail::Retain(abi.buffer = owner.abi().buffer);
  new (&abi.shape) TensorShape(Span<int64_t>(dense->sizes().data(), dense->dim()));
  return result;
}

at::Tensor DenseOnCpu(In tensor, at::ScalarType type) {
  const at::NoGradGuard unrecorded;
  return tensor.to(at::kCPU, type).contiguous();
}

void BeginWrite(In tensor) {
  TORCH_CHECK(tensor.defined(), "a tensor that is not defined cannot be written");
  Storage& storage = *tensor.impl().storage;
  TORCH_CHECK(!storage.is_read_only, "the function writes to input ", storage.input,
              ", so the op's spec must declare that input as mutable");
  ++storage.version;
}

}  // namespace opforge::aten
