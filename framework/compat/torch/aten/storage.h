// The memory behind tensors, and how it meets the tensors of the SDK.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_STORAGE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_STORAGE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "opforge/base/tensor.h"
#include "opforge/compat/torch/autograd.h"
#include "opforge/compat/torch/functions.h"

namespace opforge::aten {

using In = const at::Tensor&;
using Tensors = std::vector<at::Tensor>;
using Sizes = std::vector<int64_t>;

struct Cell;

// What autograd knows of a storage, or of a detached view and the views that are made from it.
struct History {
  std::shared_ptr<Cell> cell;  // It is set if the elements have a gradient.
  bool is_required = false;    // The caller's tensor requires a gradient, recorded or not.
  bool is_retyped = false;  // The view has another type than its storage, so it can have no cell.
};

struct Storage {
  ~Storage() {
    if (deleter) deleter(begin);
  }

  char* begin = nullptr;  // It is null on the Meta device.
  int64_t bytes = 0;
  Tensor owner;  // It keeps the memory alive, unless that is borrowed.
  std::function<void(void*)> deleter;

  int input = -1;  // While a kernel runs, the index of its input that has this memory.
  bool is_read_only = false;
  std::atomic<int64_t> version = 0;  // It counts the writes by operations in place.
  History history;
};

inline History& HistoryOf(In tensor) {
  const View& view = tensor.impl();
  return view.history != nullptr ? *view.history : view.storage->history;
}

DataType ToDataType(at::ScalarType type);
// Fails for a type that PyTorch lacks.
at::ScalarType ToScalarType(DataType dtype);

Sizes DenseStrides(at::IntArrayRef sizes);
// Returns the number of elements from the first of a view to the end of its last.
int64_t Extent(at::IntArrayRef sizes, at::IntArrayRef strides);

// Memory that is not initialised. On a GPU it needs a running call.
std::shared_ptr<Storage> Allocate(int64_t bytes, at::Device device);
// Gives the storage memory of its own of this size, which starts with its present bytes.
void Reallocate(Storage* storage, int64_t bytes, at::Device device);
void CopyBytes(void* to, at::Device to_device, const void* from, at::Device from_device,
               int64_t bytes);

// Another view of the storage of `self`. The caller has checked that it lies within it.
at::Tensor ViewOf(In self, Sizes sizes, Sizes strides, int64_t offset);

// Shares the elements of a tensor of the SDK, unless some stride is negative.
at::Tensor FromSdk(const Tensor& tensor);
// Shares the elements, which are made dense first. The result may only borrow them, so `dense` must
// outlive it.
Tensor ToSdk(In tensor, at::Tensor* dense);

// Returns the tensor, or a copy of it, as a dense one on the CPU. No gradient is recorded.
at::Tensor DenseOnCpu(In tensor, at::ScalarType type);
inline at::Tensor DenseOnCpu(In tensor) { return DenseOnCpu(tensor, tensor.scalar_type()); }

// Fails if the tensor must not be written, and notes the write.
void BeginWrite(In tensor);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_STORAGE_H_
