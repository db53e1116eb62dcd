// user_ops/twice.cc as it is written for JAX.

#include "xla/ffi/api/ffi.h"

namespace {

namespace ffi = xla::ffi;

ffi::Error Twice(ffi::Buffer<ffi::F32> input, ffi::ResultBuffer<ffi::F32> output) {
  const float* x = input.typed_data();
  float* y = output->typed_data();
  const size_t size = input.element_count();
  for (size_t i = 0; i < size; ++i) y[i] = 2 * x[i];
  return ffi::Error::Success();
}

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(
    NativeTwice, Twice, ffi::Ffi::Bind().Arg<ffi::Buffer<ffi::F32>>().Ret<ffi::Buffer<ffi::F32>>());
