// Tape: records the operations of one call, and runs them backwards for a gradient.
//
// A gradient belongs to a storage, and not to a tensor. So making a view needs no record, and an
// in-place operation is recorded like any other operation: in the backward pass, it consumes the
// gradient of the elements that it overwrote.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_TAPE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_TAPE_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "framework/compat/torch/aten/storage.h"

namespace opforge::aten {

class Tape;

// Identifies the gradient of one storage, without keeping the storage alive.
struct Cell {
  std::weak_ptr<Tape> tape;
  int64_t count;
  at::TensorOptions options;
};

class Tape : public std::enable_shared_from_this<Tape> {
 public:
  // Takes a gradient for each output, and gives one for each input. Any may be undefined.
  using Backward = std::function<Tensors(Tensors gradients)>;

  // Returns the running call's tape if it is recording and any of the tensors is on it, else null.
  static Tape* For(at::TensorList tensors);

  // Marks the input as a tensor whose gradient is wanted. Its elements must not overlap in memory.
  void Watch(In input);
  // `saved` are the tensors that `backward` reads, which must not be written before it runs.
  void Record(at::TensorList outputs, at::TensorList inputs, at::TensorList saved,
              Backward backward);
  // Sets the outputs whose gradients Differentiate takes. The gradient of an output that is not on
  // the tape is ignored.
  void SetOutputs(at::TensorList outputs);
  bool Has(In tensor) const;
  // Returns whether a recorded operation has written to the tensor.
  bool Overwrites(In tensor) const;
  // Returns whether the backward pass reads the memory of the kernel's input with this index.
  bool Saves(int input) const;

  // Takes a gradient for each output, and gives one for each watched input.
  Tensors Differentiate(const Tensors& arriving) const;

 private:
  // The part of a cell's gradient that one tensor views.
  struct Slot {
    std::shared_ptr<Cell> cell;
    Sizes sizes, strides;
    int64_t offset = 0;
  };
  struct Step {
    std::vector<Slot> outputs, inputs;
    std::vector<std::pair<std::shared_ptr<Storage>, int64_t>> versions;
    Backward backward;
  };
  class Gradients;

  Slot Find(In tensor) const;
  Slot Add(In tensor);

  std::mutex mutex_;
  std::vector<Step> steps_;
  std::vector<Slot> inputs_, outputs_;
};

// Gives the gradient of one input, in the result's shape or in the input's own.
using Rule = std::function<at::Tensor(In gradient, const Tensors& saved, size_t input)>;

// Records an operation with one result, if a gradient is wanted, and returns that result.
at::Tensor Record(at::Tensor result, at::TensorList inputs, at::TensorList saved, const Rule& rule);
// Like Record, for an operation that has no gradient: a backward pass that reaches it throws.
at::Tensor RecordNoGradient(const char* name, at::Tensor result, at::TensorList inputs);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_TAPE_H_
