// Conversions between tensors and NumPy arrays, which share memory where they can.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_ARRAYS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_ARRAYS_H_

#include "client/python/native/binding.h"
#include "opforge/base/short_array.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// A buffer that keeps an array of any library alive, and may be released on any thread.
OF_Buffer* NewArrayBuffer(nb::handle array);

// Makes `tensor` share the memory of `value`, if `value` is a plain ndarray of numbers that a
// kernel can read in place. Returns whether it did. The tensor keeps the array alive, and may be
// released on any thread.
bool TryBorrow(nb::handle value, OF_Tensor* tensor);

// Returns a tensor for any array of numbers. The array is copied if TryBorrow would fail.
Tensor Borrow(nb::handle array);

// Returns a tensor, which may be strided, that shares the memory of an array of numbers. The tensor
// holds nothing if the elements are not aligned, or are in the other byte order.
Tensor BorrowView(nb::handle array);

// Converts a tensor that nobody else holds to an array, which may take over the tensor's memory.
// Strings become bytes objects, and a scalar string becomes plain bytes with no array. A tensor on
// an accelerator becomes a DeviceArray.
nb::object ToArray(OF_Tensor* tensor);

// Does what ToArray does for a tensor on the CPU, but copies the elements.
nb::object CopyToArray(const OF_Tensor& tensor);

// The tensors that go into one call or come out of it, in the array that the C API wants.
class TensorArray {
 public:
  explicit TensorArray(size_t capacity) : tensors_(capacity) {}
  TensorArray(const TensorArray&) = delete;
  TensorArray& operator=(const TensorArray&) = delete;
  ~TensorArray();

  OF_Tensor* data() { return tensors_.data(); }
  size_t size() const { return size_; }

  bool TryBorrow(nb::handle value) {
    const bool borrowed = python::TryBorrow(value, data() + size_);
    size_ += borrowed ? 1 : 0;
    return borrowed;
  }
  void Add(Tensor tensor) { new (data() + size_++) Tensor(std::move(tensor)); }
  // Takes the tensors that a successful call wrote to data().
  void Adopt(size_t count) { size_ = count; }

 private:
  detail::ShortArray<OF_Tensor> tensors_;
  size_t size_ = 0;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_ARRAYS_H_
