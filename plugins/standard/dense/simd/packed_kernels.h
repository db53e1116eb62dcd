// The inner loop of a product with a matrix of floats that was packed beforehand, built for each
// width of vector.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PACKED_KERNELS_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PACKED_KERNELS_H_

#include <cstdint>

#include "plugins/standard/dense/simd/finish.h"

namespace opforge::standard::dense {

// As PanelProduct, but the rows of `b` are whole vectors with no gap between them, and the sums are
// finished as they are stored.
struct PackedPanelProduct {
  const float* a;
  const int64_t* row_offsets;
  int64_t rows;
  const int64_t* depth_offsets;  // Null if they count up from 0.
  int64_t depth;                 // At least 1.
  const float* b;
  int64_t columns;  // From 1 to ProductKernels::panel_columns.
  float* c;
  int64_t c_stride;
  Finish<float> finish;
  // The weights from b[upcoming] on, which a later call will read, are brought into the cache
  // meanwhile. They need not exist.
  int64_t upcoming;
  int64_t upcoming_count;
};

template <int kBytes>
void MultiplyPackedPanel(const PackedPanelProduct& product);

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PACKED_KERNELS_H_
