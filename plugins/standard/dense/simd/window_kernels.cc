#include "plugins/standard/dense/simd/window_kernels.h"

#include "plugins/standard/dense/simd/vector.h"

namespace opforge::standard::dense {
namespace {

// These loops wait for memory, and with few channels wider vectors only straddle more cache lines.
constexpr int kBytes = kVectorBytes < 32 ? kVectorBytes : 32;

template <typename V>
OPFORGE_INLINE inline auto IsNan(V values) {
  return values != values;  // NOLINT(misc-redundant-expression)
}

// The taps of one pixel, for one vector of channels. kSide is the window's height and width, or 0
// if they are only known at run time.
template <int kSide>
struct Window {
  template <typename Body>
  OPFORGE_INLINE void ForEachTap(Body body) const {
    if constexpr (kSide == 0) {
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < columns; ++j) body(first + i * row_step + j * column_step);
      }
    } else {
#pragma GCC unroll 9
      for (int t = 0; t < kSide * kSide; ++t) {
        body(first + t / kSide * row_step + t % kSide * column_step);
      }
    }
  }

  int64_t first, rows, row_step, columns, column_step;
};

// Calls `body(lanes, window, pixel)` for each vector of channels of each pixel.
template <typename T, typename Body>
OPFORGE_INLINE inline void ForEachWindow(const WindowRow& windows, Body body) {
  const WindowRow w = windows;
  ForEachVector<T, kBytes>(w.channels, [=](auto lanes, int64_t channel) OPFORGE_INLINE {
    for (int64_t x = 0; x < w.pixels; ++x) {
      const int64_t rows = w.rows.count, columns = w.columns[x].count;
      const int64_t first = w.rows.first + w.columns[x].first + channel;
      const int64_t pixel = x * w.pixel_step + channel;
      // Unrolling the usual sizes saves more than the work on a window takes.
      if (rows == 2 && columns == 2) {
        body(lanes, Window<2>{first, rows, w.row_step, columns, w.column_step}, pixel);
      } else if (rows == 3 && columns == 3) {
        body(lanes, Window<3>{first, rows, w.row_step, columns, w.column_step}, pixel);
      } else {
        body(lanes, Window<0>{first, rows, w.row_step, columns, w.column_step}, pixel);
      }
    }
  });
}

template <typename T, typename Lanes, int kSide>
OPFORGE_INLINE inline Vector<T, kBytes> SumOf(Lanes lanes, Window<kSide> window, const T* image) {
  Vector<T, kBytes> sum = {};
  window.ForEachTap([&](int64_t tap) OPFORGE_INLINE { sum += lanes.Load(image + tap); });
  return sum;
}

template <typename T, typename Lanes, int kSide>
OPFORGE_INLINE inline Vector<T, kBytes> MaxOf(Lanes lanes, Window<kSide> window, const T* image) {
  using V = Vector<T, kBytes>;
  V max = V{} - static_cast<T>(__builtin_inf());
  decltype(IsNan(max)) is_nan = {};
  window.ForEachTap([&](int64_t tap) OPFORGE_INLINE {
    const V value = lanes.Load(image + tap);
    max = max > value ? max : value;
    is_nan |= IsNan(value);
  });
  // A true lane has all its bits set, which is a NaN.
  return reinterpret_cast<V>(reinterpret_cast<decltype(is_nan)>(max) | is_nan);
}

// Calls `body(tap, chosen)` for each tap, where `chosen` has the lanes whose maximum is there.
template <typename T, typename Lanes, int kSide, typename Body>
OPFORGE_INLINE inline void FindMax(Lanes lanes, Window<kSide> window, const T* image, Body body) {
  auto max = Vector<T, kBytes>{} - static_cast<T>(__builtin_inf());
  // Taps are numbered in integers as wide as T, which is what a comparison gives.
  decltype(IsNan(max)) number = {}, best = {};
  window.ForEachTap([&](int64_t tap) OPFORGE_INLINE {
    const auto value = lanes.Load(image + tap);
    const auto stays = (value <= max) | IsNan(max);
    max = stays ? max : value;
    best = stays ? best : number;
    number += 1;
  });
  number = decltype(number){};
  window.ForEachTap([&](int64_t tap) OPFORGE_INLINE {
    body(tap, best == number);
    number += 1;
  });
}

// `values` in the lanes where `mask` is true, and zero in the others.
template <typename V, typename Mask>
OPFORGE_INLINE inline V Where(Mask mask, V values) {
  return reinterpret_cast<V>(reinterpret_cast<Mask>(values) & mask);
}

template <typename T, bool kAdd>
void Sum(const WindowRow& windows, const T* image, T* row) {
  ForEachWindow<T>(windows, [=](auto lanes, auto window, int64_t pixel) OPFORGE_INLINE {
    const auto sum = SumOf(lanes, window, image);
    lanes.Store(row + pixel, kAdd ? lanes.Load(row + pixel) + sum : sum);
  });
}

template <typename T>
void Mean(const WindowRow& windows, const T* image, T* row) {
  ForEachWindow<T>(windows, [=](auto lanes, auto window, int64_t pixel) OPFORGE_INLINE {
    const auto taps = static_cast<T>(window.rows * window.columns);
    lanes.Store(row + pixel, SumOf(lanes, window, image) / taps);
  });
}

template <typename T>
void Max(const WindowRow& windows, const T* image, T* row) {
  ForEachWindow<T>(windows, [=](auto lanes, auto window, int64_t pixel) OPFORGE_INLINE {
    lanes.Store(row + pixel, MaxOf(lanes, window, image));
  });
}

template <typename T, bool kAdd>
void PutAtMax(const WindowRow& windows, const T* image, const T* from, T* to) {
  ForEachWindow<T>(windows, [=](auto lanes, auto window, int64_t pixel) OPFORGE_INLINE {
    const auto values = lanes.Load(from + pixel);
    FindMax(lanes, window, image, [&](int64_t tap, auto chosen) OPFORGE_INLINE {
      const auto share = Where(chosen, values);
      lanes.Store(to + tap, kAdd ? lanes.Load(to + tap) + share : share);
    });
  });
}

template <typename T>
void TakeAtMax(const WindowRow& windows, const T* image, const T* from, T* to) {
  ForEachWindow<T>(windows, [=](auto lanes, auto window, int64_t pixel) OPFORGE_INLINE {
    Vector<T, kBytes> taken = {};
    FindMax(lanes, window, image, [&](int64_t tap, auto chosen) OPFORGE_INLINE {
      taken += Where(chosen, lanes.Load(from + tap));
    });
    lanes.Store(to + pixel, taken);
  });
}

}  // namespace

template <int, typename T>
WindowKernels<T> WindowKernelsFor() {
  return {&Sum<T, false>,      &Sum<T, true>,      &Mean<T>,     &Max<T>,
          &PutAtMax<T, false>, &PutAtMax<T, true>, &TakeAtMax<T>};
}

template WindowKernels<float> WindowKernelsFor<kVectorBytes, float>();
template WindowKernels<double> WindowKernelsFor<kVectorBytes, double>();

}  // namespace opforge::standard::dense
