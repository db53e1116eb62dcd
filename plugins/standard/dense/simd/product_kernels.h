// The inner loops of a matrix product, built for each width of vector.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PRODUCT_KERNELS_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PRODUCT_KERNELS_H_

#include <cstdint>

namespace opforge::standard::dense {

// c[i, j] = the sum over k of a[row_offsets[i] + depth_offsets[k]] * b[k, j], in the order of k.
// Through the offsets, one loop serves a matrix, its transpose, and the patches of an image.
template <typename T>
struct PanelProduct {
  const T* a;
  const int64_t* row_offsets;
  int64_t rows;
  const int64_t* depth_offsets;
  int64_t depth;        // At least 1.
  bool depth_is_dense;  // Whether each of those offsets is one more than the last.
  const T* b;           // Its rows are read in whole vectors, so perhaps past `columns`.
  int64_t b_stride;
  int64_t columns;  // From 1 to ProductKernels::panel_columns.
  T* c;
  int64_t c_stride;
  bool accumulate;  // Whether the sums are added to `c`.
};

template <typename T>
struct ProductKernels {
  // `rows` and `columns` are those of `from`. The rows of `to` are filled up to whole vectors with
  // zeros, and `to_stride` must leave room for that.
  using Copy = void (*)(const T* from, int64_t from_stride, int64_t rows, int64_t columns, T* to,
                        int64_t to_stride);

  int64_t lanes;
  int64_t panel_columns;  // A multiple of `lanes` that divides 64.
  void (*multiply)(const PanelProduct<T>& product);
  // Sets `result` to a dense matrix times a vector.
  void (*dot_rows)(const T* matrix, int64_t rows, int64_t columns, const T* vector, T* result);
  Copy copy;
  Copy transpose;
};

// For float, double, uint32_t and uint64_t.
template <int kBytes, typename T>
ProductKernels<T> ProductKernelsFor();

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_PRODUCT_KERNELS_H_
