#include "plugins/standard/dense/simd/product_kernels.h"

#include <utility>

#include "plugins/standard/dense/simd/vector.h"

namespace opforge::standard::dense {
namespace {

// A tile's sums stay in registers, of which AVX-512 has 32 and the others 16.
constexpr int kPanelVectors = kVectorBytes == 64 ? 4 : 2;

// Enough sums to hide the latency of a multiply-add, with no more rows than there are registers
// for their pointers. Nine also divides the elements of any 3x3 filter.
constexpr int TileRows(int vectors) { return vectors == 1 ? 9 : 6; }

// Computes tiles of kRows rows from `row` on while they fit, and returns the first row left over.
template <typename T, int kBytes, int kVectors, int kRows>
__attribute__((noinline)) int64_t MultiplyTiles(const PanelProduct<T>& product, int64_t row) {
  using All = AllLanes<T, kBytes>;
  using V = Vector<T, kBytes>;
  constexpr int kWidth = kLanes<T, kBytes>;
  const PanelProduct<T> p = product;
  const FirstLanes<T, kBytes> last(p.columns - (kVectors - 1) * kWidth);
  // Whole vectors are quicker to store, and what spills into the next row is then overwritten.
  const bool may_spill = p.c_stride == p.columns && 2 * p.columns >= kWidth;

  for (; row + kRows <= p.rows; row += kRows) {
    const T* a[kRows];
    V sums[kRows][kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) {
      a[i] = p.a + p.row_offsets[row + i];
      // Hides that the rows share a base, which the compiler would add anew for each element.
      asm("" : "+r"(a[i]));
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) sums[i][j] = V{};
    }

    const T* b = p.b;
    const auto add_products = [&](int64_t offset) OPFORGE_INLINE {
      V factors[kVectors];
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) factors[j] = All::Load(b + j * kWidth);
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j) sums[i][j] += a[i][offset] * factors[j];
      }
    };
    // A large product spends its time in the largest tile, on a plain matrix and a packed panel.
    if (kVectors == kPanelVectors && kRows == TileRows(kVectors) && p.depth_is_dense &&
        p.b_stride == kVectors * kWidth) {
      const int64_t first = p.depth_offsets[0], end = first + p.depth;
#pragma GCC unroll 8
      for (int64_t k = first; k < end; ++k, b += kVectors * kWidth) add_products(k);
    } else {
      const int64_t* offset = p.depth_offsets;
      const int64_t* const end = offset + p.depth;
      do {
        add_products(*offset);
        b += p.b_stride;
      } while (++offset != end);
    }

    T* c = p.c + row * p.c_stride;
    if (p.accumulate) {
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j) {
          const T* from = c + i * p.c_stride + j * kWidth;
          sums[i][j] += j + 1 < kVectors ? All::Load(from) : last.Load(from);
        }
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i, c += p.c_stride) {
#pragma GCC unroll 4
      for (int j = 0; j < kVectors - 1; ++j) All::Store(c + j * kWidth, sums[i][j]);
      if (kVectors == 1 && i + 1 < kRows && may_spill) {
        All::Store(c, sums[i][0]);
      } else {
        last.Store(c + (kVectors - 1) * kWidth, sums[i][kVectors - 1]);
      }
    }
  }
  return row;
}

template <typename T, int kBytes = kVectorBytes, int kVectors = kPanelVectors>
void Multiply(const PanelProduct<T>& product) {
  if constexpr (kVectors > 1) {
    if (product.columns <= (kVectors - 1) * kLanes<T>) {
      return Multiply<T, kBytes, kVectors - 1>(product);
    }
  } else if constexpr (kBytes == 64) {
    // Half a vector straddles fewer cache lines.
    if (product.columns <= kLanes<T, 32>) return Multiply<T, 32, 1>(product);
  }
  int64_t row = MultiplyTiles<T, kBytes, kVectors, TileRows(kVectors)>(product, 0);
  if (row + 4 <= product.rows) row = MultiplyTiles<T, kBytes, kVectors, 4>(product, row);
  if (row < product.rows) MultiplyTiles<T, kBytes, kVectors, 1>(product, row);
}

// Several rows at once share the loads of the vector, and hide each other's latency.
template <typename T, int kRows = 4>
void DotRows(const T* matrix, int64_t rows, int64_t columns, const T* vector, T* result) {
  for (; rows >= kRows; rows -= kRows, matrix += kRows * columns) {
    Vector<T> sums[kRows] = {};
    ForEachVector<T>(columns, [&](auto lanes, int64_t j) OPFORGE_INLINE {
      const Vector<T> factor = lanes.Load(vector + j);
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) sums[i] += lanes.Load(matrix + i * columns + j) * factor;
    });
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) *result++ = SumOfLanes<T>(sums[i]);
  }
  if constexpr (kRows > 1) DotRows<T, 1>(matrix, rows, columns, vector, result);
}

template <typename T>
void Copy(const T* from, int64_t from_stride, int64_t rows, int64_t columns, T* to,
          int64_t to_stride) {
  for (int64_t i = 0; i < rows; ++i, from += from_stride, to += to_stride) {
    ForEachVector<T>(
        columns, [=](auto lanes, int64_t j) { AllLanes<T>::Store(to + j, lanes.Load(from + j)); });
  }
}

// The lanes of `a` and `b` in turn, from lane kFirst on.
template <int kFirst, typename V, int... kLane>
V Interleave(V a, V b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

// A perfect shuffle of the rows, repeated log2(n) times, transposes a square of side n.
template <typename T>
OPFORGE_INLINE inline void TransposeSquare(Vector<T>* rows) {
  constexpr int kSide = kLanes<T>, kHalf = kSide / 2;
  constexpr std::make_integer_sequence<int, kSide> kEachLane;
#pragma GCC unroll 4
  for (int round = 0; round < __builtin_ctz(kSide); ++round) {
    Vector<T> shuffled[kSide];
#pragma GCC unroll 8
    for (int i = 0; i < kHalf; ++i) {
      shuffled[2 * i] = Interleave<0>(rows[i], rows[i + kHalf], kEachLane);
      shuffled[2 * i + 1] = Interleave<kHalf>(rows[i], rows[i + kHalf], kEachLane);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = shuffled[i];
  }
}

template <typename T>
void Transpose(const T* from, int64_t from_stride, int64_t rows, int64_t columns, T* to,
               int64_t to_stride) {
  constexpr int kSide = kLanes<T>;
  for (int64_t row = 0; row < rows; row += kSide) {
    for (int64_t column = 0; column < columns; column += kSide) {
      const FirstLanes<T> lanes(columns - column < kSide ? columns - column : kSide);
      Vector<T> square[kSide];
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) {
        square[i] =
            row + i < rows ? lanes.Load(from + (row + i) * from_stride + column) : Vector<T>{};
      }
      TransposeSquare<T>(square);
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) {
        if (column + i < columns)
          AllLanes<T>::Store(to + (column + i) * to_stride + row, square[i]);
      }
    }
  }
}

}  // namespace

template <int kBytes, typename T>
ProductKernels<T> ProductKernelsFor() {
  return {kLanes<T>, kPanelVectors * kLanes<T>, &Multiply<T>, &DotRows<T>, &Copy<T>, &Transpose<T>};
}

template ProductKernels<float> ProductKernelsFor<kVectorBytes, float>();
template ProductKernels<double> ProductKernelsFor<kVectorBytes, double>();
template ProductKernels<uint32_t> ProductKernelsFor<kVectorBytes, uint32_t>();
template ProductKernels<uint64_t> ProductKernelsFor<kVectorBytes, uint64_t>();

}  // namespace opforge::standard::dense
