#include "plugins/standard/dense/fused/winograd.h"

#include <algorithm>

#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/fused/magnitudes.h"
#include "plugins/standard/dense/simd/winograd_kernels.h"

namespace opforge::standard::dense::winograd {
namespace {

// What each of three taps adds to each point.
struct TapWeights {
  constexpr TapWeights() {
    constexpr double kNear2 = double{kNear} * kNear, kFar2 = double{kFar} * kFar;
    of[0][0] = static_cast<float>(1 / (kNear2 * kFar2));
    int index = 1;
    for (const double point : {kNear, -kNear, kFar, -kFar}) {
      const double square = point * point, other = kNear2 + kFar2 - square;
      const double weight = 1 / (2 * square * (square - other));
      of[index][0] = static_cast<float>(weight);
      of[index][1] = static_cast<float>(weight * point);
      of[index++][2] = static_cast<float>(weight * square);
    }
    of[index][2] = 1;
  }

  float of[kInputSide][3] = {};
};

void Combine(int point, const float* first, int64_t tap_stride, int64_t count, float* to) {
  static constexpr TapWeights kWeights;
  const float a = kWeights.of[point][0], b = kWeights.of[point][1], c = kWeights.of[point][2];
  for (int64_t j = 0; j < count; ++j)
    to[j] = a * first[j] + b * first[tap_stride + j] + c * first[2 * tap_stride + j];
}

// The three steps, on blocks of tiles. Tiles are counted through the whole batch.
class Tiles {
 public:
  Tiles(const Convolution& conv, const float* input, const PackedMatrices& filter,
        const Epilogue& epilogue, float* output)
      : conv_(conv), input_(input), filter_(filter), epilogue_(epilogue), output_(output) {
    WithActiveIsa([&](auto bytes) {
      transform_input_ = &TransformInput<bytes()>;
      transform_output_ = &TransformOutput<bytes()>;
    });
  }

  void Run(OpKernelContext* context) {
    const int64_t count = conv_.batch * down_ * across_, threads = context->num_threads();
    // A block's points should stay in the cache, but each block reads the whole filter again.
    const int64_t most = conv_.channels * conv_.outputs <= 64 * 64 ? 24 : 66;
    const int64_t blocks = DivideUp(count, most);
    size_ = RoundUp(DivideUp(count, blocks), 6);
    const TensorShape room = {kPoints, PointStride(inputs_) + PointStride(outputs_)};
    if (blocks >= 4 * threads || threads == 1) {
      const Scratch<float> points(context, {threads, room.num_elements()});
      const auto run = [&](int64_t begin, int64_t end, int worker) {
        for (int64_t first = begin * size_; first < std::min(end * size_, count); first += size_) {
          RunBlock(first, std::min(size_, count - first), points[worker],
                   [](int64_t total, int64_t /*cost*/, auto body) { body(0, total); });
        }
      };
      return context->ParallelFor(blocks, size_ * kPoints * filter_.RowCost(), run);
    }
    const Scratch<float> points(context, room);
    for (int64_t first = 0; first < count; first += size_) {
      RunBlock(
          first, std::min(size_, count - first), points.data(),
          [&](int64_t total, int64_t cost, auto body) { context->ParallelFor(total, cost, body); });
    }
  }

 private:
  struct Place {
    int64_t image, top, left;
  };

  Place PlaceOf(int64_t tile) const {
    return {tile / across_ / down_, tile / across_ % down_ * kOutputSide,
            tile % across_ * kOutputSide};
  }

  // An odd number of cache lines, so that the points of a tile fall into different sets.
  int64_t PointStride(int64_t channels) const { return (size_ * channels / 16 | 1) * 16; }

  // `loop` is like ParallelFor.
  template <typename Loop>
  void RunBlock(int64_t first, int64_t count, float* points, Loop loop) const {
    const Axis &y = conv_.y, &x = conv_.x;
    const int64_t in_stride = PointStride(inputs_), out_stride = PointStride(outputs_);
    float* const sums = points + kPoints * in_stride;
    loop(count, 16 * inputs_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Place at = PlaceOf(first + i);
        transform_input_({input_ + at.image * y.input * x.input * conv_.channels, y.input, x.input,
                          conv_.channels, at.top - y.before, at.left - x.before},
                         points + i * inputs_, in_stride);
      }
    });
    loop(kPoints, count * filter_.RowCost(), [&](int64_t begin, int64_t end) {
      for (int64_t point = begin; point < end; ++point) {
        filter_.MultiplyHere({points + point * in_stride,
                              Walk::Line(count, inputs_),
                              Walk::Line(conv_.channels, 1),
                              point,
                              sums + point * out_stride,
                              outputs_,
                              {}});
      }
    });
    loop(count, 16 * outputs_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Place at = PlaceOf(first + i);
        const int64_t row = x.output * conv_.outputs;
        const int64_t offset = (at.image * y.output + at.top) * row + at.left * conv_.outputs;
        const int64_t rows = std::min<int64_t>(kOutputSide, y.output - at.top);
        const int64_t columns = std::min<int64_t>(kOutputSide, x.output - at.left);
        transform_output_(sums + i * outputs_, out_stride,
                          {output_ + offset, rows, columns, row, conv_.outputs,
                           epilogue_.From(0, offset).finish()});
        epilogue_.activation.Curve(output_ + offset, rows, columns * conv_.outputs, row);
      }
    });
  }

  const Convolution& conv_;
  const float* const input_;
  const PackedMatrices& filter_;
  const Epilogue& epilogue_;
  float* const output_;
  const int64_t down_ = DivideUp(conv_.y.output, kOutputSide);
  const int64_t across_ = DivideUp(conv_.x.output, kOutputSide);
  // The channels, in whole vectors.
  const int64_t inputs_ = RoundUp(conv_.channels, 16), outputs_ = RoundUp(conv_.outputs, 16);
  int64_t size_ = 0;  // The most tiles in a block.
  decltype(&TransformInput<16>) transform_input_ = nullptr;
  decltype(&TransformOutput<16>) transform_output_ = nullptr;
};

// Whether no input of a tile is far larger than all the inputs of one of its outputs. `pixels` are
// the magnitudes of the image's pixels, and the tile's first output is at (top, left).
bool IsEven(const Convolution& conv, const float* pixels, int64_t top, int64_t left) {
  // The first limit leaves the transforms room before they overflow.
  constexpr float kMostMagnitude = 0x1p100f, kMostRatio = 256;
  const Axis &y = conv.y, &x = conv.x;
  float across[kInputSide][kOutputSide] = {};  // The largest of three neighbours in a row.
  for (int i = 0; i < kInputSide; ++i) {
    const int64_t row = top - y.before + i, first = left - x.before;
    if (row < 0 || row >= y.input) continue;
    float line[kInputSide];
    for (int j = 0; j < kInputSide; ++j)
      line[j] = first + j >= 0 && first + j < x.input ? pixels[row * x.input + first + j] : 0;
    for (int j = 0; j < kOutputSide; ++j)
      across[i][j] = std::max(line[j], std::max(line[j + 1], line[j + 2]));
  }
  float least = kMostMagnitude, most = 0;
  for (int64_t i = 0; i < std::min<int64_t>(kOutputSide, y.output - top); ++i) {
    for (int64_t j = 0; j < std::min<int64_t>(kOutputSide, x.output - left); ++j) {
      const float window = std::max(across[i][j], std::max(across[i + 1][j], across[i + 2][j]));
      least = std::min(least, window);
      most = std::max(most, window);
    }
  }
  return most <= std::min(kMostRatio * least, kMostMagnitude);
}

}  // namespace

bool Suits(const Convolution& conv) {
  // A smaller image would spend more time on reading the larger filter than the method saves.
  const auto fits = [](const Axis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= 12;
  };
  return fits(conv.y) && fits(conv.x) && conv.groups() == 1 && conv.channels >= 16 &&
         conv.outputs >= 16;
}

std::vector<bool> AreAccurate(OpKernelContext* context, const Convolution& conv,
                              const float* input) {
  const int64_t pixels = conv.y.input * conv.x.input, down = DivideUp(conv.y.output, kOutputSide);
  const Scratch<float> magnitudes =
      PixelMagnitudes(context, input, conv.batch * pixels, conv.channels);
  std::vector<uint8_t> is_even(conv.batch * down, 1);  // For each row of tiles.
  context->ParallelFor(conv.batch * down, 32 * conv.x.output, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const float* const image = magnitudes.data() + row / down * pixels;
      for (int64_t left = 0; left < conv.x.output; left += kOutputSide) {
        if (!IsEven(conv, image, row % down * kOutputSide, left)) is_even[row] = 0;
      }
    }
  });
  std::vector<bool> are_accurate;
  for (auto first = is_even.begin(); first != is_even.end(); first += down)
    are_accurate.push_back(std::count(first, first + down, 0) == 0);
  return are_accurate;
}

PackedMatrices PackFilter(OpKernelContext* context, const Convolution& conv, const float* filter,
                          const float* scale) {
  const int64_t outputs = conv.outputs, tap = conv.channels * outputs;
  PackedMatrices packed(context, kPoints, conv.channels, outputs);
  const Scratch<float> rows(context, {context->num_threads(), 4, outputs});
  context->ParallelFor(kInputSide * conv.channels, 16 * outputs,
                       [&](int64_t begin, int64_t end, int worker) {
                         float *const halfway = rows[worker], *const row = halfway + 3 * outputs;
                         for (int64_t task = begin; task < end; ++task) {
                           const int64_t channel = task % conv.channels;
                           const auto x = static_cast<int>(task / conv.channels);
                           for (int i = 0; i < 3; ++i)
                             Combine(x, filter + 3 * i * tap + channel * outputs, tap, outputs,
                                     halfway + i * outputs);
                           for (int y = 0; y < kInputSide; ++y) {
                             Combine(y, halfway, outputs, outputs, row);
                             packed.SetRow(x * kInputSide + y, channel, row, 1, scale);
                           }
                         }
                       });
  return packed;
}

void Convolve(OpKernelContext* context, const Convolution& conv, const float* input,
              const PackedMatrices& filter, const Epilogue& epilogue, float* output) {
  Tiles(conv, input, filter, epilogue, output).Run(context);
}

}  // namespace opforge::standard::dense::winograd
