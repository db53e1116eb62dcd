// user_ops/twice.cc for TVM FFI, in its faster form: the function allocates its own result.

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>

#include <cstdlib>

namespace {

using tvm::ffi::Tensor;
using tvm::ffi::TensorView;

struct Allocator {
  static void AllocData(DLTensor* tensor) {
    tensor->data = std::malloc(tvm::ffi::GetDataSize(*tensor));
  }
  static void FreeData(DLTensor* tensor) { std::free(tensor->data); }
};

Tensor Twice(TensorView x) {
  Tensor y = Tensor::FromNDAlloc(Allocator(), x.shape(), x.dtype(), x.device());
  const auto* in = static_cast<const float*>(x.data_ptr());
  auto* out = static_cast<float*>(y.data_ptr());
  for (int64_t i = 0, size = x.numel(); i < size; ++i) out[i] = 2 * in[i];
  return y;
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(twice, Twice);
