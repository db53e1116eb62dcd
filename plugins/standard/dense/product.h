// The one matrix product behind MatMul and the convolutions. Its left operand is read where it
// lies, so a convolution needs no matrix of patches.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_PRODUCT_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_PRODUCT_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/scratch.h"

namespace opforge::standard::dense {

// The offsets that three nested loops visit, the last of them innermost.
struct Walk {
  static Walk Line(int64_t size, int64_t stride) { return {{1, 1, size}, {0, 0, stride}}; }

  int64_t size() const { return sizes[0] * sizes[1] * sizes[2]; }
  bool is_dense() const { return size() == sizes[2] && strides[2] == 1; }
  // Writes the offsets of the steps [begin, begin + count).
  void List(int64_t begin, int64_t count, int64_t* offsets) const;

  int64_t sizes[3];
  int64_t strides[3];
};

// c[i, j] = the sum over k of a[rows(i) + depth(k)] * b[k, j]. No size may be 0. T is float,
// double, uint32_t or uint64_t.
template <typename T>
struct Product {
  const T* a;
  Walk rows;
  Walk depth;
  const T* b;
  int64_t b_stride;
  bool b_is_transposed;
  int64_t columns;
  T* c;
  int64_t c_stride;
};

// On the context's threads. The order of each sum depends on the sizes alone.
template <typename T>
void Multiply(OpKernelContext* context, const Product<T>& product);

// On the calling thread, for a caller that is inside a parallel loop. `packed` is room for
// PackedSize(depth) elements, aligned to 64 bytes.
template <typename T>
void MultiplyHere(const Product<T>& product, T* packed);
int64_t PackedSize(int64_t depth);

// Sets `result` to a dense matrix times a vector, for which a Product would fill one lane.
template <typename T>
void MultiplyByVector(OpKernelContext* context, const T* matrix, int64_t rows, int64_t columns,
                      const T* vector, T* result);

// The transpose of a matrix with elements, in rows that are `*stride` apart.
template <typename T>
Scratch<T> Transposed(OpKernelContext* context, const T* matrix, int64_t rows, int64_t columns,
                      int64_t* stride);

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_PRODUCT_H_
