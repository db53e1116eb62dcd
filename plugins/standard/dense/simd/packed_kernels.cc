#include "plugins/standard/dense/simd/packed_kernels.h"

#include "plugins/standard/dense/simd/vector.h"

namespace opforge::standard::dense {
namespace {

using V = Vector<float>;
using All = AllLanes<float>;
constexpr int kWidth = kLanes<float>;
constexpr int kCacheLine = 64;

// Walks through the upcoming weights at an even pace, one step for each step of a tile's depth.
struct Lookahead {
  uintptr_t address;
  int64_t step;
};

// Computes `count` tiles of kRows rows from `row` on.
template <int kVectors, int kRows>
__attribute__((noinline)) void MultiplyTiles(const PackedPanelProduct& p, int64_t row,
                                             int64_t count, Lookahead* lookahead) {
  const FirstLanes<float> last(p.columns - (kVectors - 1) * kWidth);
  const auto load = [&](const float* from, int j) OPFORGE_INLINE {
    return j + 1 < kVectors ? All::Load(from + j * kWidth) : last.Load(from + j * kWidth);
  };
  uintptr_t upcoming = lookahead->address;
  const int64_t pace = lookahead->step;
  for (; count > 0; --count, row += kRows) {
    const float* a[kRows];
    V sums[kRows][kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) {
      a[i] = p.a + p.row_offsets[row + i];
      // Hides that the rows share a base, which the compiler would add anew for each element.
      asm("" : "+r"(a[i]));
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) {
        sums[i][j] = i > 0 ? sums[0][j] : p.finish.bias == nullptr ? V{} : load(p.finish.bias, j);
      }
    }
    if (p.finish.addend != nullptr) {
      const float* addend = p.finish.addend + row * p.c_stride;
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i, addend += p.c_stride) {
#pragma GCC unroll 4
        for (int j = 0; j < kVectors * kWidth; j += kCacheLine / 4) __builtin_prefetch(addend + j);
      }
    }

    const float* b = p.b;
    const auto add_products = [&](int64_t offset) OPFORGE_INLINE {
      V factors[kVectors];
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) factors[j] = All::Load(b + j * kWidth);
      b += kVectors * kWidth;
      if constexpr (kVectors > 1) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the weights.
        __builtin_prefetch(reinterpret_cast<const void*>(upcoming), 0, 2);
        upcoming += pace;
      }
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j) sums[i][j] += a[i][offset] * factors[j];
      }
    };
    const int64_t depth = p.depth;
    if (const int64_t* offset = p.depth_offsets) {
      for (const int64_t* const end = offset + depth; offset != end; ++offset)
        add_products(*offset);
    } else {
#pragma GCC unroll 2
      for (int64_t k = 0; k < depth; ++k) add_products(k);
    }

    const int64_t stride = p.c_stride;
    if (p.finish.addend != nullptr) {
      const float* addend = p.finish.addend + row * stride;
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i, addend += stride) {
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j) sums[i][j] += load(addend, j);
      }
    }
    const float low = p.finish.low, high = p.finish.high;
    float* c = p.c + row * stride;
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i, c += stride) {
#pragma GCC unroll 4
      for (int j = 0; j < kVectors - 1; ++j)
        All::Store(c + j * kWidth, Clamp(sums[i][j], low, high));
      last.Store(c + (kVectors - 1) * kWidth, Clamp(sums[i][kVectors - 1], low, high));
    }
  }
  lookahead->address = upcoming;
}

template <int kVectors = kVectorBytes == 64 ? 4 : 2>
void Multiply(const PackedPanelProduct& p) {
  if constexpr (kVectors > 1) {
    if (p.columns <= (kVectors - 1) * kWidth) return Multiply<kVectors - 1>(p);
  }
  constexpr int kRows = kVectors == 1 ? 8 : 6;
  const int64_t steps = (p.rows + kRows - 1) / kRows * p.depth;
  const int64_t pace = (p.upcoming_count * 4 + steps - 1) / steps;
  Lookahead lookahead = {reinterpret_cast<uintptr_t>(p.b) + p.upcoming * sizeof(float),
                         pace < kCacheLine ? pace : kCacheLine};
  // Tiles of one row are slow, so tiles of five and four rows take what is left where they can.
  int64_t fives = 0, rest = p.rows % kRows;
  if (kRows == 6 && rest != 0 && rest != 4 && p.rows >= 5 * (6 - rest)) fives = 6 - rest, rest = 0;
  int64_t row = p.rows - 5 * fives - rest;
  if (row > 0) MultiplyTiles<kVectors, kRows>(p, 0, row / kRows, &lookahead);
  if constexpr (kRows == 6) {
    if (fives > 0) return MultiplyTiles<kVectors, 5>(p, row, fives, &lookahead);
  }
  if (rest >= 4) MultiplyTiles<kVectors, 4>(p, row, 1, &lookahead), row += 4;
  if (row < p.rows) MultiplyTiles<kVectors, 1>(p, row, p.rows - row, &lookahead);
}

}  // namespace

template <int kBytes>
void MultiplyPackedPanel(const PackedPanelProduct& product) {
  Multiply(product);
}

template void MultiplyPackedPanel<kVectorBytes>(const PackedPanelProduct&);

}  // namespace opforge::standard::dense
