#include "plugins/standard/dense/fused/magnitudes.h"

#include <algorithm>

#include "opforge/base/bit_cast.h"
#include "plugins/standard/dense/cpu.h"

namespace opforge::standard::dense {

Scratch<float> PixelMagnitudes(OpKernelContext* context, const float* input, int64_t pixels,
                               int64_t channels) {
  // Without its sign, a float's bits are in the order of its value, and a NaN's come last.
  constexpr int32_t kNoSign = 0x7fffffff, kInfinity = 0x7f800000;
  Scratch<float> magnitudes(context, {pixels});
  float* const to = magnitudes.data();
  context->ParallelFor(pixels, 4 + channels / 8, [=](int64_t begin, int64_t end) {
    WithActiveIsa([=](auto) {
      for (int64_t pixel = begin; pixel < end; ++pixel) {
        const float* const from = input + pixel * channels;
        int32_t largest = 0;
        for (int64_t c = 0; c < channels; ++c)
          largest = std::max(largest, detail::BitCast<int32_t>(from[c]) & kNoSign);
        to[pixel] = detail::BitCast<float>(largest < kInfinity ? largest : kInfinity);
      }
    });
  });
  return magnitudes;
}

}  // namespace opforge::standard::dense
