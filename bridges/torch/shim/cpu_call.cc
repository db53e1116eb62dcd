#include "bridges/torch/shim/cpu_call.h"

#include <algorithm>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/short_array.h"
#include "opforge/base/strides.h"

namespace opforge::bridges::torch {
namespace {

// Makes `tensor` keep the PyTorch tensor `held` alive.
void Hold(OwnedTensor held, OF_Tensor* tensor) {
  struct Holder : OF_Buffer {
    OwnedTensor tensor;
  };
  const auto release = [](OF_Buffer* buffer) { delete static_cast<Holder*>(buffer); };
  tensor->buffer = new Holder{{sizeof(OF_Buffer), 0, 1, release, nullptr}, std::move(held)};
}

template <typename Value>
Value Get(int32_t (*function)(TorchTensor*, Value*), TorchTensor* tensor) {
  Value value = {};
  Check(function(tensor, &value));
  return value;
}

OwnedTensor Share(TorchTensor* tensor) { return OwnedTensor(Get(shim.new_tensor_handle, tensor)); }

bool IsAligned(const void* data, DataType dtype) {
  const int alignment = DataTypeSize(dtype) / (DataTypeIsComplex(dtype) ? 2 : 1);
  return (reinterpret_cast<uintptr_t>(data) & (alignment - 1)) == 0;
}

void RunTasks(void* /*user*/, int32_t count, void (*task)(void*, int32_t), void* state) {
  auto run = [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) task(state, static_cast<int32_t>(i));
  };
  const auto call = [](int64_t begin, int64_t end, void* body) {
    (*static_cast<decltype(run)*>(body))(begin, end);
  };
  shim.parallel_for(0, count, /*grain=*/1, call, &run);
}

}  // namespace

Tensor Borrow(TorchTensor* given, const OF_ArgInfo& input) {
  if (Get(shim.get_device_type, given) != shim.cpu || Get(shim.get_layout, given) != shim.strided)
    throw Error(errors::InvalidArgument("it must be on the CPU, and must not be sparse"));
  Tensor tensor;
  OF_Tensor& abi = tensor.abi();
  const DataType dtype = FromTorchType(Get(shim.get_dtype, given));
  if (dtype == DT_INVALID)
    throw Error(errors::InvalidArgument("OpForge has no type like this tensor's dtype"));
  abi.dtype = dtype;
  new (&abi.shape) TensorShape(Span<int64_t>(Get(shim.get_sizes, given), Get(shim.get_dim, given)));
  abi.data =
      Get(input.is_mutable != 0 ? shim.get_mutable_data_ptr : shim.get_const_data_ptr, given);

  const int64_t* strides = Get(shim.get_strides, given);
  const bool keeps_strides = input.is_strided != 0 || input.is_mutable != 0;
  if (IsAligned(abi.data, dtype) && (keeps_strides || detail::AreDense(tensor.shape(), strides))) {
    Hold(Share(given), &abi);
    if (keeps_strides) detail::SetStrides(strides, &tensor);
  } else if (input.is_mutable != 0) {
    throw Error(errors::InvalidArgument("it is changed in place, so its elements must be aligned"));
  } else {
    Check(shim.copy_(Allocate(&abi).get(), given, /*non_blocking=*/0));
  }
  return tensor;
}

OwnedTensor Allocate(OF_Tensor* tensor) {
  const int64_t rank = tensor->shape.rank, *sizes = OF_ShapeDims(&tensor->shape);
  detail::ShortArray<int64_t> strides(rank);
  for (int64_t d = rank, stride = 1; d-- > 0; stride *= std::max<int64_t>(sizes[d], 1))
    strides[d] = stride;
  TorchTensor* made = nullptr;
  if (shim.empty_strided(rank, sizes, strides.data(), shim.dtypes[tensor->dtype], shim.cpu, -1,
                         &made) != 0)
    throw Error(
        errors::ResourceExhausted("PyTorch cannot allocate ", Tensor::FromAbi(*tensor).shape()));
  Hold(OwnedTensor(made), tensor);
  tensor->data = Get(shim.get_mutable_data_ptr, made);
  return Share(made);
}

OF_CallOptions CallOptions() {
  uint32_t threads = 1;
  Check(shim.get_num_threads(&threads));
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.run_tasks = RunTasks;
  options.num_threads = static_cast<int32_t>(threads);
  options.flags = OF_CALL_IN_PLACE;
  return options;
}

}  // namespace opforge::bridges::torch
