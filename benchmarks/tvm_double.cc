// double_op.cc for TVM FFI, whose functions write to an array that their caller allocates.

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>

namespace {

using tvm::ffi::TensorView;

void DoubleInto(TensorView x, TensorView y) {
  const auto* in = static_cast<const float*>(x.data_ptr());
  auto* out = static_cast<float*>(y.data_ptr());
  for (int64_t i = 0, size = x.numel(); i < size; ++i) out[i] = 2 * in[i];
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(double_into, DoubleInto);
