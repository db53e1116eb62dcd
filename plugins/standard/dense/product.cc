#include "plugins/standard/dense/product.h"

#include <algorithm>

#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/simd/product_kernels.h"

namespace opforge::standard::dense {
namespace {

// A block of `b` stays in the second-level cache while the rows of `a` pass by.
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kWideBlockColumns = 128;
constexpr int64_t kBlockDepth = 512;
// A multiple of the height of every tile.
constexpr int64_t kBlockRows = 72;
// A product with fewer blocks of results is cut along its depth too, to give threads work.
constexpr int64_t kEnoughTasks = 16;

struct Range {
  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

// One of `parts` ranges of nearly one size that cover [0, total).
Range Part(int64_t total, int64_t parts, int64_t part) {
  const auto begin = [&](int64_t i) { return total / parts * i + std::min(i, total % parts); };
  return {begin(part), begin(part + 1)};
}

template <typename T>
ProductKernels<T> ActiveKernels() {
  ProductKernels<T> kernels;
  WithActiveIsa([&](auto bytes) { kernels = ProductKernelsFor<bytes(), T>(); });
  return kernels;
}

// Each block reads all of `a` again, so blocks are wide where they still fit and are still several.
template <typename T>
int64_t BlockColumns(const Product<T>& p) {
  return sizeof(T) <= 4 && p.columns >= 4 * kWideBlockColumns ? kWideBlockColumns : kBlockColumns;
}

// Where the panels of one block of `b` are.
template <typename T>
struct Panels {
  const T* first;
  int64_t row_stride;
  int64_t column_stride;  // From a panel to the next, divided by the panel's width.
};

// Copies a block of `b` to `packed`, unless reading it where it lies is as fast.
template <typename T>
Panels<T> Pack(const ProductKernels<T>& kernels, const Product<T>& p, Range depth, Range columns,
               T* packed) {
  if (!p.b_is_transposed && (p.b_stride <= 2 * kBlockColumns || p.rows.size() <= 12)) {
    const int64_t overhang = RoundUp(columns.end, kernels.lanes) - p.columns;
    const int64_t after_last_row = (p.depth.size() - depth.end) * p.b_stride;
    if (overhang <= after_last_row) {
      return {p.b + depth.begin * p.b_stride + columns.begin, p.b_stride, 1};
    }
  }
  const int64_t stride = std::min(kernels.panel_columns, RoundUp(columns.size(), kernels.lanes));
  for (int64_t j = columns.begin; j < columns.end; j += stride) {
    const int64_t width = std::min(stride, columns.end - j);
    T* panel = packed + (j - columns.begin) * depth.size();
    if (p.b_is_transposed) {
      kernels.transpose(p.b + j * p.b_stride + depth.begin, p.b_stride, width, depth.size(), panel,
                        stride);
    } else {
      kernels.copy(p.b + depth.begin * p.b_stride + j, p.b_stride, depth.size(), width, panel,
                   stride);
    }
  }
  return {packed, stride, depth.size()};
}

// Sets some rows of one block of columns to their sums over `slice` of the depth.
template <typename T>
void MultiplyBlock(const ProductKernels<T>& kernels, const Product<T>& p, Range rows, Range slice,
                   int64_t column_block, T* packed) {
  const Range columns = {column_block * BlockColumns(p),
                         std::min(p.columns, (column_block + 1) * BlockColumns(p))};
  int64_t row_offsets[kBlockRows], depth_offsets[kBlockDepth];
  const int64_t steps = DivideUp(slice.size(), kBlockDepth);
  for (int64_t step = 0; step < steps; ++step) {
    const Range part = Part(slice.size(), steps, step);
    const Range depth = {slice.begin + part.begin, slice.begin + part.end};
    p.depth.List(depth.begin, depth.size(), depth_offsets);
    const Panels<T> b = Pack(kernels, p, depth, columns, packed);
    for (int64_t i = rows.begin; i < rows.end; i += kBlockRows) {
      const int64_t height = std::min(kBlockRows, rows.end - i);
      p.rows.List(i, height, row_offsets);
      for (int64_t j = columns.begin; j < columns.end; j += kernels.panel_columns) {
        kernels.multiply({p.a, row_offsets, height, depth_offsets, depth.size(), p.depth.is_dense(),
                          b.first + (j - columns.begin) * b.column_stride, b.row_stride,
                          std::min(kernels.panel_columns, columns.end - j),
                          p.c + i * p.c_stride + j, p.c_stride, step > 0});
      }
    }
  }
}

template <typename T>
void AddSlices(const Product<T>& p, const T* sums, int64_t slices) {
  for (int64_t slice = 1; slice < slices; ++slice) {
    for (int64_t i = 0; i < p.rows.size(); ++i, sums += p.columns) {
      T* row = p.c + i * p.c_stride;
      for (int64_t j = 0; j < p.columns; ++j) row[j] += sums[j];
    }
  }
}

}  // namespace

void Walk::List(int64_t begin, int64_t count, int64_t* offsets) const {
  const int64_t line = begin / sizes[2], stride = strides[2];
  int64_t outer = line / sizes[1], middle = line % sizes[1];
  for (int64_t inner = begin % sizes[2]; count > 0; inner = 0) {
    const int64_t run = std::min(count, sizes[2] - inner);
    const int64_t first = outer * strides[0] + middle * strides[1] + inner * stride;
    for (int64_t i = 0; i < run; ++i) offsets[i] = first + i * stride;
    offsets += run;
    count -= run;
    if (++middle == sizes[1]) middle = 0, ++outer;
  }
}

int64_t PackedSize(int64_t depth) { return std::min(depth, kBlockDepth) * kWideBlockColumns; }

template <typename T>
void MultiplyHere(const Product<T>& product, T* packed) {
  const ProductKernels<T> kernels = ActiveKernels<T>();
  for (int64_t block = 0; block * BlockColumns(product) < product.columns; ++block) {
    MultiplyBlock(kernels, product, {0, product.rows.size()}, {0, product.depth.size()}, block,
                  packed);
  }
}

template <typename T>
void Multiply(OpKernelContext* context, const Product<T>& product) {
  const ProductKernels<T> kernels = ActiveKernels<T>();
  const int64_t rows = product.rows.size(), depth = product.depth.size();
  const int64_t row_blocks = DivideUp(rows, kBlockRows);
  const int64_t column_blocks = DivideUp(product.columns, BlockColumns(product));
  const int64_t slices = std::max<int64_t>(
      1, std::min(kEnoughTasks / (row_blocks * column_blocks), depth / kBlockDepth));
  const Scratch<T> packed(context, {context->num_threads(), PackedSize(depth)});
  // The first slice's sums go straight to the result.
  Scratch<T> sums;
  if (slices > 1) sums = Scratch<T>(context, {slices - 1, rows, product.columns});

  const int64_t vectors = DivideUp(std::min(product.columns, BlockColumns(product)), kernels.lanes);
  const int64_t cost = std::min(rows, kBlockRows) * vectors * (depth / slices / 2 + 2);
  const auto run = [&](int64_t begin, int64_t end, int worker) {
    // Tasks that differ only in their rows are taken together, and share the packing of `b`.
    while (begin < end) {
      const int64_t first = begin % row_blocks, count = std::min(end - begin, row_blocks - first);
      const int64_t block = begin / row_blocks, slice = block / column_blocks;
      Product<T> part = product;
      if (slice > 0) part.c = sums[slice - 1], part.c_stride = product.columns;
      MultiplyBlock(kernels, part,
                    {first * kBlockRows, std::min(rows, (first + count) * kBlockRows)},
                    Part(depth, slices, slice), block % column_blocks, packed[worker]);
      begin += count;
    }
  };
  context->ParallelFor(slices * column_blocks * row_blocks, cost, run);
  AddSlices(product, sums.data(), slices);
}

template <typename T>
void MultiplyByVector(OpKernelContext* context, const T* matrix, int64_t rows, int64_t columns,
                      const T* vector, T* result) {
  const ProductKernels<T> kernels = ActiveKernels<T>();
  context->ParallelFor(rows, columns / 4 + 4, [&](int64_t begin, int64_t end) {
    kernels.dot_rows(matrix + begin * columns, end - begin, columns, vector, result + begin);
  });
}

template <typename T>
Scratch<T> Transposed(OpKernelContext* context, const T* matrix, int64_t rows, int64_t columns,
                      int64_t* stride) {
  const ProductKernels<T> kernels = ActiveKernels<T>();
  // An odd number of vectors, so that the rows fall into different sets of the cache.
  *stride = (DivideUp(rows, kernels.lanes) | 1) * kernels.lanes;
  Scratch<T> result(context, {columns, *stride});
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t j = begin * kBlockColumns; j < end * kBlockColumns; j += kBlockColumns) {
      kernels.transpose(matrix + j, columns, rows, std::min(kBlockColumns, columns - j), result[j],
                        *stride);
    }
  };
  context->ParallelFor(DivideUp(columns, kBlockColumns), rows * kBlockColumns / 2, run);
  return result;
}

#define OPFORGE_INSTANTIATE(T)                                                                \
  template void Multiply(OpKernelContext*, const Product<T>&);                                \
  template void MultiplyHere(const Product<T>&, T*);                                          \
  template void MultiplyByVector(OpKernelContext*, const T*, int64_t, int64_t, const T*, T*); \
  template Scratch<T> Transposed(OpKernelContext*, const T*, int64_t, int64_t, int64_t*)

OPFORGE_INSTANTIATE(float);
OPFORGE_INSTANTIATE(double);
OPFORGE_INSTANTIATE(uint32_t);
OPFORGE_INSTANTIATE(uint64_t);

}  // namespace opforge::standard::dense
