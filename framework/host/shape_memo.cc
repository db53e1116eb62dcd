#include "framework/host/shape_memo.h"

namespace opforge::host {

ShapeMemo::ShapeMemo(const BoundOp& node) {
  const OpDef& def = node.def();
  if (!def.has_dims || node.num_outputs > SpecShapes::kMaxOutputs ||
      def.dim_names.size() > SpecShapes::kMaxNames) {
    return;
  }
  num_names_ = static_cast<int32_t>(def.dim_names.size());
  words_ = std::make_unique<Word[]>(size_t{kShapeWords} * (node.num_inputs + node.num_outputs) +
                                    num_names_);
}

void ShapeMemo::Remember(const BoundOp& node, OF_Tensor* const* inputs, const SpecDims& dims) {
  if (words_ == nullptr) return;
  // Everything that may throw comes before the lock is taken.
  PartialTensorShape outputs[SpecShapes::kMaxOutputs];
  for (int i = 0; i < node.num_outputs; ++i) {
    if (!dims.OutputShape(i, &outputs[i]).ok()) return;
  }
  uint32_t old = version_.load(std::memory_order_relaxed);
  const uint32_t next = (old | kFilled | kChanging) + 1;
  if ((old & kChanging) != 0 || !version_.compare_exchange_strong(old, next | kChanging)) return;

  Word* word = words_.get();
  bool fits = true;
  const auto write = [&](Word& to, int64_t value) {
    fits &= value <= INT32_MAX;
    if (fits) to.store(static_cast<int32_t>(value), std::memory_order_release);
  };
  const auto write_shape = [&](const OF_Shape& shape) {
    fits &= shape.rank <= OF_INLINE_RANK;
    write(word[0], shape.rank);
    for (int d = 0; fits && d < shape.rank; ++d) write(word[1 + d], shape.inline_dims[d]);
    word += kShapeWords;
  };
  for (int i = 0; i < node.num_inputs; ++i) write_shape(inputs[i]->shape);
  for (int i = 0; i < node.num_outputs; ++i) write_shape(outputs[i].abi());
  for (int i = 0; i < num_names_; ++i) write(word[i], dims.SizeOfName(i));
  version_.store(fits ? next | kFilled : next, std::memory_order_release);
}

}  // namespace opforge::host
