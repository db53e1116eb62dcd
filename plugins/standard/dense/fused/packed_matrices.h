// PackedMatrices: constant matrices of floats, laid out in the order in which a product reads them.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_PACKED_MATRICES_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_PACKED_MATRICES_H_

#include <cstdint>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/dense/epilogue.h"
#include "plugins/standard/dense/product.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/dense/simd/packed_kernels.h"

namespace opforge::standard::dense {

// As a Product, whose `b` is one of the packed matrices.
struct PackedProduct {
  const float* a;
  Walk rows;
  Walk depth;
  int64_t matrix;
  float* c;
  int64_t c_stride;
  Epilogue epilogue;
};

// Each matrix is cut into panels of a few vectors' width, and a panel's rows lie together. The
// order of each sum depends on the matrices' sizes alone.
class PackedMatrices {
 public:
  // No size may be 0. Every row must be set before the first product.
  PackedMatrices(OpKernelContext* context, int64_t count, int64_t depth, int64_t columns);

  // Sets a row to values[j * stride] * scale[j]. Threads may set different rows at once.
  void SetRow(int64_t matrix, int64_t row, const float* values, int64_t stride, const float* scale);

  // Multiply uses the context's threads, and MultiplyHere only the calling one.
  void Multiply(OpKernelContext* context, const PackedProduct& product) const;
  void MultiplyHere(const PackedProduct& product) const;

  // Returns a guess at the cycles that one row of a product takes.
  int64_t RowCost() const { return depth_ * (starts_.back() / lanes_) / 2 + columns_; }

 private:
  int64_t num_panels() const { return static_cast<int64_t>(starts_.size()) - 1; }
  void MultiplyPanel(const PackedProduct& p, int64_t begin, int64_t end, int64_t panel) const;

  void (*multiply_)(const PackedPanelProduct&) = nullptr;
  int64_t lanes_ = 0;
  const int64_t depth_, columns_;
  std::vector<int64_t> starts_;  // The first column of each panel, and the end of the last vector.
  Scratch<float> elements_;
};

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_PACKED_MATRICES_H_
