// Inputs whose elements lie in memory as those of views do.

#ifndef OPFORGE_CHECKER_LAYOUTS_H_
#define OPFORGE_CHECKER_LAYOUTS_H_

#include <cstdint>

#include "checker/elements.h"

namespace opforge::check {

enum class Layout {
  kDense,
  kPadded,    // Each row is dense, with a gap after it, as in a slice of the last dimension.
  kScrambled  // It is transposed, has a gap after each element, and its first dimension is
              // reversed.
};

// Where the elements of a tensor that has some lie in a flat block.
class Placement {
 public:
  Placement(const TensorShape& shape, Layout layout);

  // The number of elements that the block has room for.
  int64_t extent() const { return extent_; }

  // Copies a dense tensor's elements to the block, and gives a view of them there.
  Tensor Scatter(const Tensor& dense, const Tensor& block) const;
  // Gives a dense copy of the elements that the block has now.
  Tensor Gather(const Tensor& block) const;

 private:
  int64_t OffsetOf(int64_t element) const;

  TensorShape shape_;
  Sizes strides_;
  int64_t first_ = 0;
  int64_t extent_ = 1;
};

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_LAYOUTS_H_
