// Scratch: typed memory for the length of a kernel call, from the host's cache of buffers.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SCRATCH_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SCRATCH_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/rounding.h"

namespace opforge::standard::dense {

// The elements are not initialised. A shape that is too large throws, which fails the call.
template <typename T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(OpKernelContext* context, TensorShape shape) {
    shape.AddDim(sizeof(T));
    const Status status = context->allocate_temp(DT_UINT8, shape, &bytes_);
    if (!status.ok()) throw Error(status);
    data_ = static_cast<T*>(bytes_.data());
  }

  T* data() const { return data_; }

  // The elements with this first index.
  T* operator[](int64_t index) const {
    return data_ + index * (bytes_.NumElements() / bytes_.dim_size(0) / sizeof(T));
  }

 private:
  Tensor bytes_;
  T* data_ = nullptr;
};

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SCRATCH_H_
