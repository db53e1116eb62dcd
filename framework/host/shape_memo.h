// ShapeMemo: the input shapes that a kernel was last checked for, and the shapes that its op's spec
// derives from them. A call with the same input shapes skips evaluating the spec.

#ifndef OPFORGE_FRAMEWORK_HOST_SHAPE_MEMO_H_
#define OPFORGE_FRAMEWORK_HOST_SHAPE_MEMO_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "framework/host/bound_op.h"
#include "framework/host/spec_dims.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// The values of a spec's dimensions in one call. A rank or a size that the spec leaves open is -1.
// An op with more outputs or names than these limits is checked against its spec on every call.
struct SpecShapes {
  static constexpr int kMaxOutputs = 4, kMaxNames = 12;

  bool Allows(int output, const OF_Shape& shape) const {
    const OF_Shape& wanted = outputs[output];
    if (wanted.rank != shape.rank) return wanted.rank < 0;
    for (int64_t d = 0; d < wanted.rank; ++d) {
      if (wanted.inline_dims[d] != shape.inline_dims[d] && wanted.inline_dims[d] >= 0) return false;
    }
    return true;
  }

  OF_Shape outputs[kMaxOutputs];  // Each is of inline rank.
  int64_t named_sizes[kMaxNames];
};

// Safe to use from many threads. The memo is a sequence lock, so a reader never waits and writes
// nothing shared.
class ShapeMemo {
 public:
  explicit ShapeMemo(const BoundOp& node);

  // Fills `shapes` and returns true if `inputs` have the shapes that were last remembered.
  __attribute__((always_inline)) bool Recall(const OF_Node& node, OF_Tensor* const* inputs,
                                             SpecShapes* shapes) const noexcept {
    const uint32_t version = version_.load(std::memory_order_acquire);
    if ((version & kFilled) == 0) return false;
    const Word* word = words_.get();
    for (int i = 0; i < node.num_inputs; ++i, word += kShapeWords) {
      const OF_Shape& shape = inputs[i]->shape;
      const int32_t rank = Read(word[0]);
      if (rank != shape.rank) return false;
      for (int d = 0; d < rank; ++d) {
        if (Read(word[1 + d]) != shape.inline_dims[d]) return false;
      }
    }
    for (int i = 0; i < node.num_outputs; ++i, word += kShapeWords) {
      OF_Shape& shape = shapes->outputs[i];
      const int64_t rank = shape.rank = Read(word[0]);
      for (int d = 0; d < rank; ++d) shape.inline_dims[d] = Read(word[1 + d]);
    }
    for (int i = 0; i < num_names_; ++i) shapes->named_sizes[i] = Read(word[i]);
    return version_.load(std::memory_order_relaxed) == version;
  }

  void Prefetch() const { __builtin_prefetch(words_.get()); }

  // Remembers `inputs`, which `dims` has accepted, unless they are too large for a memo or another
  // thread is writing to the memo.
  void Remember(const BoundOp& node, OF_Tensor* const* inputs, const SpecDims& dims);

 private:
  // Words are narrow because a graph may have millions of kernels.
  using Word = std::atomic<int32_t>;
  static constexpr int kShapeWords = 1 + OF_INLINE_RANK;
  // These flags are the low bits of the version. The other bits count the changes.
  static constexpr uint32_t kFilled = 1, kChanging = 2;

  static int32_t Read(const Word& word) { return word.load(std::memory_order_acquire); }

  std::atomic<uint32_t> version_ = 0;
  int32_t num_names_ = 0;
  // The rank and sizes of each input and each output, and then the named sizes. Null if the op has
  // no dimensions, or has more than SpecShapes can hold.
  std::unique_ptr<Word[]> words_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SHAPE_MEMO_H_
