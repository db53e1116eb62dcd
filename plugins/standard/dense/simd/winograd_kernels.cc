#include "plugins/standard/dense/simd/winograd_kernels.h"

#include "plugins/standard/dense/simd/vector.h"

namespace opforge::standard::dense::winograd {
namespace {

using V = Vector<float>;
using All = AllLanes<float>;
constexpr float kNear2 = kNear * kNear, kFar2 = kFar * kFar;

// These two work along one axis, and pass each result to `put` with its index.
template <typename Put>
OPFORGE_INLINE inline void ToPoints(const V (&d)[kInputSide], Put put) {
  const V near_even = d[4] - kFar2 * d[2], near_odd = d[3] - kFar2 * d[1];
  const V far_even = d[4] - kNear2 * d[2], far_odd = d[3] - kNear2 * d[1];
  put(0, kNear2 * kFar2 * d[0] + (d[4] - (kNear2 + kFar2) * d[2]));
  put(1, near_even + kNear * near_odd);
  put(2, near_even - kNear * near_odd);
  put(3, far_even + kFar * far_odd);
  put(4, far_even - kFar * far_odd);
  put(5, kNear2 * kFar2 * d[1] + (d[5] - (kNear2 + kFar2) * d[3]));
}

template <typename Put>
OPFORGE_INLINE inline void FromPoints(const V (&m)[kInputSide], Put put) {
  const V near_even = m[1] + m[2], near_odd = m[1] - m[2];
  const V far_even = m[3] + m[4], far_odd = m[3] - m[4];
  put(0, m[0] + near_even + far_even);
  put(1, kNear * near_odd + kFar * far_odd);
  put(2, kNear2 * near_even + kFar2 * far_even);
  put(3, kNear2 * kNear * near_odd + (kFar2 * kFar * far_odd + m[5]));
}

}  // namespace

template <int kBytes>
void TransformInput(const InputTile& tile, float* points, int64_t point_stride) {
  const InputTile t = tile;
  const auto is_inside = [](int64_t place, int64_t size) { return place >= 0 && place < size; };
  ForEachVector<float>(t.channels, [&](auto lanes, int64_t channel) OPFORGE_INLINE {
    V columns[kInputSide][kInputSide];
    for (int y = 0; y < kInputSide; ++y) {
      V row[kInputSide] = {};
      if (is_inside(t.top + y, t.height)) {
        const int64_t first = ((t.top + y) * t.width + t.left) * t.channels + channel;
#pragma GCC unroll 6
        for (int x = 0; x < kInputSide; ++x) {
          if (is_inside(t.left + x, t.width)) row[x] = lanes.Load(t.image + first + x * t.channels);
        }
      }
      ToPoints(row, [&](int x, V value) OPFORGE_INLINE { columns[x][y] = value; });
    }
    for (int x = 0; x < kInputSide; ++x) {
      float* const first = points + x * kInputSide * point_stride + channel;
      ToPoints(columns[x],
               [&](int y, V value) OPFORGE_INLINE { All::Store(first + y * point_stride, value); });
    }
  });
}

template <int kBytes>
void TransformOutput(const float* points, int64_t point_stride, const OutputTile& tile) {
  const OutputTile t = tile;
  ForEachVector<float>(t.channels, [&](auto lanes, int64_t channel) OPFORGE_INLINE {
    V rows[kOutputSide][kInputSide];
    for (int x = 0; x < kInputSide; ++x) {
      V column[kInputSide];
#pragma GCC unroll 6
      for (int y = 0; y < kInputSide; ++y)
        column[y] = lanes.Load(points + (x * kInputSide + y) * point_stride + channel);
      FromPoints(column, [&](int y, V value) OPFORGE_INLINE { rows[y][x] = value; });
    }
    const V bias = t.finish.bias == nullptr ? V{} : lanes.Load(t.finish.bias + channel);
    for (int64_t y = 0; y < t.rows; ++y) {
      FromPoints(rows[y], [&](int x, V value) OPFORGE_INLINE {
        if (x >= t.columns) return;
        const int64_t offset = y * t.row_stride + x * t.channels + channel;
        value += bias;
        if (t.finish.addend != nullptr) value += lanes.Load(t.finish.addend + offset);
        lanes.Store(t.first + offset, Clamp(value, t.finish.low, t.finish.high));
      });
    }
  });
}

template void TransformInput<kVectorBytes>(const InputTile&, float*, int64_t);
template void TransformOutput<kVectorBytes>(const float*, int64_t, const OutputTile&);

}  // namespace opforge::standard::dense::winograd
