#include "plugins/standard/dense/simd/depthwise_kernels.h"

#include "plugins/standard/dense/simd/vector.h"

namespace opforge::standard::dense {
namespace {

// The pixels whose sums stay in registers. Seven divides the widths of the usual image models.
constexpr int kPixels = 7;

// Computes the channels [begin, end) of all pixels, for any window.
template <typename T>
void ConvolveAny(const DepthwiseRow<T>& row, int64_t begin, int64_t end) {
  const DepthwiseRow<T> r = row;
  for (int64_t x = 0; x < r.output_width; ++x) {
    const int64_t start = x * r.stride - r.before;
    ForEachVector<T>(end - begin, [&](auto lanes, int64_t offset) OPFORGE_INLINE {
      const int64_t channel = begin + offset;
      Vector<T> sum = r.finish.bias == nullptr ? Vector<T>{} : lanes.Load(r.finish.bias + channel);
      for (int64_t i = 0; i < r.rows; ++i) {
        for (int64_t k = 0, column = start; k < r.size; ++k, column += r.dilation) {
          if (column < 0 || column >= r.input_width) continue;
          sum += lanes.Load(r.input + i * r.row_step + column * r.channels + channel) *
                 lanes.Load(r.filter + (i * r.size + k) * r.channels + channel);
        }
      }
      lanes.Store(r.output + x * r.channels + channel, Clamp(sum, r.finish.low, r.finish.high));
    });
  }
}

// Computes the channels [0, end), which are whole vectors, of kPixels pixels from `x` on. Each
// input is loaded once for all the windows that cover it. At an edge, some inputs or outputs may
// lie outside the image.
template <typename T, int kSize, int kStride, bool kIsAtEdge>
__attribute__((noinline)) void ConvolveTile(const DepthwiseRow<T>& row, int64_t x, int64_t end) {
  using All = AllLanes<T>;
  const DepthwiseRow<T> r = row;
  const int64_t start = x * kStride - r.before;
  for (int64_t channel = 0; channel < end; channel += kLanes<T>) {
    Vector<T> sums[kPixels];
    const Vector<T> bias =
        r.finish.bias == nullptr ? Vector<T>{} : All::Load(r.finish.bias + channel);
#pragma GCC unroll 8
    for (Vector<T>& sum : sums) sum = bias;
    for (int64_t i = 0; i < r.rows; ++i) {
      Vector<T> weights[kSize];
#pragma GCC unroll 8
      for (int k = 0; k < kSize; ++k)
        weights[k] = All::Load(r.filter + (i * kSize + k) * r.channels + channel);
      int64_t offset = i * r.row_step + start * r.channels + channel;
#pragma GCC unroll 24
      for (int j = 0; j < (kPixels - 1) * kStride + kSize; ++j, offset += r.channels) {
        // Hides the offsets' pattern, as the compiler would keep each in a register of its own.
        asm("" : "+r"(offset));
        if (kIsAtEdge && static_cast<uint64_t>(start + j) >= static_cast<uint64_t>(r.input_width))
          continue;
        const Vector<T> value = All::Load(r.input + offset);
#pragma GCC unroll 8
        for (int p = 0; p < kPixels; ++p) {
          const int k = j - p * kStride;
          if (k >= 0 && k < kSize) sums[p] += value * weights[k];
        }
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      if (kIsAtEdge && x + p >= r.output_width) break;
      All::Store(r.output + (x + p) * r.channels + channel,
                 Clamp(sums[p], r.finish.low, r.finish.high));
    }
  }
}

// Returns how many channels it has computed: none, unless the window is the one that it is for.
template <typename T, int kSize, int kStride>
int64_t ConvolveTiles(const DepthwiseRow<T>& row) {
  if (row.size != kSize || row.stride != kStride || row.dilation != 1) return 0;
  const int64_t end = row.channels / kLanes<T> * kLanes<T>;
  for (int64_t x = 0; x < row.output_width; x += kPixels) {
    const int64_t start = x * kStride - row.before;
    const bool is_inside = start >= 0 && x + kPixels <= row.output_width &&
                           start + (kPixels - 1) * kStride + kSize <= row.input_width;
    (is_inside ? ConvolveTile<T, kSize, kStride, false>
               : ConvolveTile<T, kSize, kStride, true>)(row, x, end);
  }
  return end;
}

}  // namespace

template <int kBytes, typename T>
void ConvolveDepthwiseRow(const DepthwiseRow<T>& row) {
  int64_t done = 0;
  if constexpr (sizeof(T) == sizeof(float)) {
    done = ConvolveTiles<T, 3, 1>(row) + ConvolveTiles<T, 3, 2>(row) + ConvolveTiles<T, 5, 1>(row) +
           ConvolveTiles<T, 5, 2>(row) + ConvolveTiles<T, 7, 1>(row);
  }
  if (done < row.channels) ConvolveAny(row, done, row.channels);
}

template void ConvolveDepthwiseRow<kVectorBytes>(const DepthwiseRow<float>&);
template void ConvolveDepthwiseRow<kVectorBytes>(const DepthwiseRow<double>&);

}  // namespace opforge::standard::dense
