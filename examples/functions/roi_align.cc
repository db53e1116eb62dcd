// RoIAlign, as in Mask R-CNN: loops, branches, and indices that come from the data. The boxes get a
// gradient too.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("RoiAlign")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("size: int >= 1 = 7")
    .Attr("samples: int >= 1 = 2")
    .Attr("scale: double = 1")
    .Input("features: T[H, W, C]")
    .Input("boxes: T[..., 4]")
    .Output("pooled: T[..., size, size, C]")
    .Doc(R"doc(
Divides each box into a grid of bins, and averages the features at evenly spaced points in each.

size: The number of bins along each side of a box.
samples: The number of points along each side of a bin, up to 16.
scale: What turns the boxes' coordinates into pixels of the features.
boxes: Left, top, right and bottom. The centre of the first pixel is at 0.5.
)doc");

// The two pixels around a point on one axis, and the interpolation weight of the second pixel.
template <class T>
struct Between {
  Between(T point, int64 size) : is_outside(!(point >= -1 && point <= size && size > 0)) {
    if (is_outside) return;
    point = min(max(point, 0), size - 1);
    low = static_cast<int64>(value(point));
    high = min(low + 1, size - 1);
    weight = point - low;
  }

  bool is_outside;
  int64 low = 0, high = 0;
  T weight;
};

template <class T>
void RoiAlign(In<T, 3> features, In<T, 1> box, int64 size, int64 samples, double scale,
              Out<T, 3> pooled) {
  if (samples > 16) Fail("samples is ", samples, ", but may be at most 16");
  if (pooled.size() == 0) return;
  const int64 points = size * samples;
  const auto point = [&](int axis, int64 i) {
    return scale * (box(axis) + (box(axis + 2) - box(axis)) * ((i + 0.5) / points)) - 0.5;
  };
  for (int64 i = 0; i < points; ++i) {
    const Between<T> y(point(1, i), features.dimension(0));
    if (y.is_outside) continue;
    const auto above = features[y.low], below = features[y.high];
    const T down = y.weight / (samples * samples), up = (1 - y.weight) / (samples * samples);
    for (int64 j = 0; j < points; ++j) {
      const Between<T> x(point(0, j), features.dimension(1));
      if (x.is_outside) continue;
      const T right = x.weight, left = 1 - x.weight;
      pooled[i / samples][j / samples] += up * left * above[x.low] + up * right * above[x.high] +
                                          down * left * below[x.low] + down * right * below[x.high];
    }
  }
}
REGISTER_FUNCTION("RoiAlign", RoiAlign);
