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

// The autograd state of a storage. A detached view has a History of its own, which it shares with
// the views that are made from it.
struct History {
  std::shared_ptr<Cell> cell;  // Set if the elements have a gradient.
  // True if the caller's tensor requires a gradient, even if no tape is recording.
  bool is_required = false;
  // True if the view's type differs from its storage's. Such a view cannot have a cell.
  bool is_retyped = false;
};

struct Storage {
  ~Storage() {
    if (deleter) deleter(begin);
  }

  char* begin = nullptr;  // Null on the Meta device.
  int64_t bytes = 0;
  Tensor owner;  // Keeps the memory alive, unless the memory is borrowed.
  std::function<void(void*)> deleter;

  int input = -1;  // While a kernel runs, the index of the input that has this memory, or -1.
  bool is_read_only = false;
  std::atomic<int64_t> version = 0;  // Counts the writes by in-place operations.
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

// Allocates uninitialised memory. Allocating on a GPU needs a call that is running on that GPU.
std::shared_ptr<Storage> Allocate(int64_t bytes, at::Device device);
// Moves the storage to a new allocation of `bytes` bytes, and copies as much of its contents as
// fits.
void Reallocate(Storage* storage, int64_t bytes, at::Device device);
void CopyBytes(void* to, at::Device to_device, const void* from, at::Device from_device,
               int64_t bytes);

// Returns another view of the storage of `self`. The caller must have checked that the view lies
// within the storage.
at::Tensor ViewOf(In self, Sizes sizes, Sizes strides, int64_t offset);

// Returns a tensor that shares the elements of the SDK tensor, or a copy if any stride is negative.
at::Tensor FromSdk(const Tensor& tensor);
// Stores a contiguous form of `tensor` in `*dense`, and returns an SDK tensor that shares its
// elements. The result may only borrow the elements, so `*dense` must outlive the result.
Tensor ToSdk(In tensor, at::Tensor* dense);

// Returns the tensor as a contiguous CPU tensor of the given type, copying it only if necessary. No
// gradient is recorded.
at::Tensor DenseOnCpu(In tensor, at::ScalarType type);
inline at::Tensor DenseOnCpu(In tensor) { return DenseOnCpu(tensor, tensor.scalar_type()); }

// Throws if the tensor is read-only, and otherwise increments the version of its storage.
void BeginWrite(In tensor);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_STORAGE_H_
