// Resizing images, by interpolation or from the nearest pixel.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// Where an output pixel lies along one axis of the input. It is all computed in float, since a
// pixel that lies on a boundary must fall on the side that it does in TensorFlow.
class Sampling {
 public:
  struct Between {
    int64_t low, high;
    float fraction;
  };

  Status Read(const NodeInfo& node) {
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("align_corners", &aligns_corners_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("half_pixel_centers", &has_half_pixels_));
    if (!aligns_corners_ || !has_half_pixels_) return OkStatus();
    return errors::InvalidArgument("align_corners and half_pixel_centers cannot both be true");
  }

  Between Around(int64_t index, int64_t input, int64_t output) const {
    const float place = Scaled(index, input, output) - (has_half_pixels_ ? 0.5f : 0.f);
    return {Inside(std::floor(place), input), Inside(std::ceil(place), input),
            place - std::floor(place)};
  }

  int64_t Nearest(int64_t index, int64_t input, int64_t output) const {
    const float place = Scaled(index, input, output);
    return Inside(aligns_corners_ ? std::round(place) : std::floor(place), input);
  }

 private:
  static int64_t Inside(float place, int64_t input) {
    return std::clamp<int64_t>(static_cast<int64_t>(place), 0, input - 1);
  }

  float Scaled(int64_t index, int64_t input, int64_t output) const {
    const int64_t end = aligns_corners_ && output > 1 ? 1 : 0;
    const float scale = static_cast<float>(input - end) / static_cast<float>(output - end);
    return (static_cast<float>(index) + (has_half_pixels_ ? 0.5f : 0.f)) * scale;
  }

  bool aligns_corners_ = false, has_half_pixels_ = false;
};

Status ResizedShape(InferenceContext* c) {
  ShapeHandle size;
  OPFORGE_RETURN_IF_ERROR(Sampling().Read(*c));
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(1, &size));
  const ShapeHandle images = c->input(0);
  return SetOutputShape(
      c, c->MakeShape({c->Dim(images, 0), c->Dim(size, 0), c->Dim(size, 1), c->Dim(images, 3)}));
}

Status StartResizing(OpKernelContext* context, Sampling* sampling, Tensor** output) {
  const Tensor& images = context->input(0);
  const IntegerView size(context->input(1));
  OPFORGE_RETURN_IF_ERROR(sampling->Read(*context));
  if (std::min({size[0], size[1], images.dim_size(1), images.dim_size(2)}) < 1) {
    return errors::InvalidArgument("heights and widths must be positive, but images has shape ",
                                   images.shape(), " and size is [", size[0], ",", size[1], "]");
  }
  return context->allocate_output(0, {images.dim_size(0), size[0], size[1], images.dim_size(3)},
                                  output);
}

Status ResizeBilinear(OpKernelContext* context) {
  Sampling sampling;
  Tensor *output = nullptr, images;
  OPFORGE_RETURN_IF_ERROR(StartResizing(context, &sampling, &output));
  if (output->NumElements() == 0) return OkStatus();
  OPFORGE_RETURN_IF_ERROR(Convert(context, context->input(0), DT_FLOAT, &images));
  const int64_t height = output->dim_size(1), width = output->dim_size(2);
  const int64_t channels = images.dim_size(3), input_row = images.dim_size(2) * channels;
  std::vector<Sampling::Between> columns(width);
  for (int64_t x = 0; x < width; ++x) columns[x] = sampling.Around(x, images.dim_size(2), width);
  const float* from = std::as_const(images).flat<float>().data();
  float* to = output->flat<float>().data();
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Sampling::Between y = sampling.Around(row % height, images.dim_size(1), height);
      const float* image = from + row / height * images.dim_size(1) * input_row;
      const float *top = image + y.low * input_row, *bottom = image + y.high * input_row;
      Tuned<float>([=, xs = columns.data()] {
        for (int64_t x = 0; x < width; ++x) {
          const int64_t left = xs[x].low * channels, right = xs[x].high * channels;
          const float across = xs[x].fraction;
          float* pixel = to + (row * width + x) * channels;
#pragma omp simd
          for (int64_t i = 0; i < channels; ++i) {
            const float above = top[left + i] + (top[right + i] - top[left + i]) * across;
            const float below = bottom[left + i] + (bottom[right + i] - bottom[left + i]) * across;
            pixel[i] = above + (below - above) * y.fraction;
          }
        }
      });
    }
  };
  context->ParallelFor(images.dim_size(0) * height, width * (channels / 4 + 8), run);
  return OkStatus();
}

Status ResizeNearestNeighbor(OpKernelContext* context) {
  Sampling sampling;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(StartResizing(context, &sampling, &output));
  if (output->NumElements() == 0) return OkStatus();
  const Tensor& images = context->input(0);
  const int64_t height = output->dim_size(1), width = output->dim_size(2);
  const int64_t pixel = images.dim_size(3) * DataTypeSize(images.dtype());
  Integers columns(width);
  for (int64_t x = 0; x < width; ++x) columns[x] = sampling.Nearest(x, images.dim_size(2), width);
  const auto run = [&, to = static_cast<char*>(output->data())](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t y = row / height * images.dim_size(1) +
                        sampling.Nearest(row % height, images.dim_size(1), height);
      const char* from = static_cast<const char*>(images.data()) + y * images.dim_size(2) * pixel;
      for (int64_t x = 0; x < width; ++x)
        std::memcpy(to + (row * width + x) * pixel, from + columns[x] * pixel, pixel);
    }
  };
  context->ParallelFor(images.dim_size(0) * height, width * (pixel / 16 + 8), run);
  return OkStatus();
}

#define OPFORGE_REGISTER_RESIZE(op, type, summary)                                             \
  OPFORGE_REGISTER_CPU_FUNCTION(#op, op);                                                      \
  REGISTER_OP(#op)                                                                             \
      .Input("images: T[batch, ?, ?, channels]")                                               \
      .Input("size: int32[2]")                                                                 \
      .Output("resized_images: " type)                                                         \
      .Attr(Floats::With<int8, uint8, int16, uint16, int32, int64>::Attr("T"))                 \
      .Attr("align_corners: bool = false")                                                     \
      .Attr("half_pixel_centers: bool = false")                                                \
      .SetShapeFn(ResizedShape)                                                                \
      .Doc(summary                                                                             \
           "\n\nsize: The new height and width."                                               \
           "\nalign_corners: Whether the centres of the corner pixels stay in place."          \
           "\nhalf_pixel_centers: Whether the edges of the image stay in place. With neither," \
           "\n  the centre of the first pixel does.")

OPFORGE_REGISTER_RESIZE(ResizeBilinear, "float",
                        "Resizes images, by interpolating between four pixels in float.");
OPFORGE_REGISTER_RESIZE(ResizeNearestNeighbor, "T", "Resizes images, by taking the nearest pixel.");

}  // namespace
}  // namespace opforge::standard
