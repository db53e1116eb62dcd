// Tensors laid over NumPy arrays, and arrays laid over tensors.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_ARRAYS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_ARRAYS_H_

#include "client/python/native/binding.h"
#include "opforge/base/short_array.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// A buffer that keeps an array of any library alive, and may be released on any thread.
OF_Buffer* NewArrayBuffer(nb::handle array);

// Lays a tensor over `value`, if that is an array of numbers, of no subclass, that a kernel can
// read in place. The tensor keeps the array alive, and may be released on any thread.
bool TryBorrow(nb::handle value, OF_Tensor* tensor);

// The same for any array of numbers, which is copied if it has to be.
Tensor Borrow(nb::handle array);

// Lays a tensor, which may be strided, over an array of numbers. Gives a tensor that holds nothing
// if the elements are not aligned, or are in the other byte order.
Tensor BorrowView(nb::handle array);

// An array with the elements of a tensor that nobody else holds, which it may take over. Strings
// become bytes objects, and a scalar string is just that, with no array around it. A tensor on an
// accelerator becomes a DeviceArray.
nb::object ToArray(OF_Tensor* tensor);

// The same for a tensor on the CPU that must stay as it is.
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
