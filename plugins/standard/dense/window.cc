#include "plugins/standard/dense/window.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/rounding.h"

namespace opforge::standard::dense {
namespace {

// Within these, no arithmetic on an axis overflows. Only an empty tensor can pass the second.
constexpr int64_t kMaxSetting = INT32_MAX;
constexpr int64_t kMaxInput = int64_t{1} << 60;

std::string ListText(const std::vector<int64_t>& list) {
  std::string text;
  for (int64_t value : list) text += StrCat(text.empty() ? "" : ",", value);
  return "[" + text + "]";
}

// Reads an attr of the form [1, y, x, 1], if the op has it.
Status ReadPair(const NodeInfo& node, const char* name, int64_t* y, int64_t* x) {
  if (!node.HasAttr(name)) return OkStatus();
  std::vector<int64_t> list;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr(name, &list));
  const auto fits = [](int64_t value) { return value >= 1 && value <= kMaxSetting; };
  if (list.size() != 4 || !std::all_of(list.begin(), list.end(), fits)) {
    return errors::InvalidArgument(name, " must be [1, height, width, 1] with values from 1 to ",
                                   kMaxSetting, ", but is ", ListText(list));
  }
  if (list[0] != 1 || list[3] != 1) {
    return errors::Unimplemented(name, " must be 1 for the batch and the channels, as in ",
                                 "[1, height, width, 1], but is ", ListText(list));
  }
  *y = list[1];
  *x = list[2];
  return OkStatus();
}

Status ReadExplicitPaddings(const NodeInfo& node, bool expected, Axis* y, Axis* x) {
  std::vector<int64_t> list;
  if (node.HasAttr("explicit_paddings")) {
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("explicit_paddings", &list));
  }
  if (!expected) {
    if (list.empty()) return OkStatus();
    return errors::InvalidArgument("explicit_paddings is ", ListText(list),
                                   ", but must be empty unless padding is 'EXPLICIT'");
  }
  const auto fits = [](int64_t value) { return value >= 0 && value <= kMaxSetting; };
  if (list.size() != 8 || !std::all_of(list.begin(), list.end(), fits) ||
      list[0] + list[1] + list[6] + list[7] != 0) {
    return errors::InvalidArgument(
        "explicit_paddings must be [0, 0, top, bottom, left, right, 0, 0] with values from 0 to ",
        kMaxSetting, ", but is ", ListText(list));
  }
  y->before = list[2], y->after = list[3];
  x->before = list[4], x->after = list[5];
  for (const Axis* axis : {y, x}) {
    if (node.HasAttr("ksize") && std::max(axis->before, axis->after) >= axis->size) {
      return errors::InvalidArgument("explicit_paddings is ", ListText(list),
                                     ", but must be less than the window's size, ", axis->size,
                                     ", so that each window covers some input");
    }
  }
  return OkStatus();
}

}  // namespace

Taps Axis::InputsOf(int64_t output_index) const {
  const int64_t start = output_index * stride - before, first = std::max<int64_t>(start, 0);
  return {first, std::min(start + size, input) - first};
}

int64_t Axis::OutputStep() const {
  return dilation == 1 ? 1 : dilation / std::gcd(stride, dilation);
}

Taps Axis::OutputsOver(int64_t input_index, int64_t begin, int64_t end) const {
  const int64_t place = input_index + before;
  const int64_t earliest_start = std::max<int64_t>(place - (size - 1) * dilation, 0);
  const int64_t last = std::min(place / stride, end - 1);
  int64_t first = std::max(DivideUp(earliest_start, stride), begin);
  while (first <= last && (place - first * stride) % dilation != 0) ++first;
  return first <= last ? Taps{first, (last - first) / OutputStep() + 1} : Taps{begin, 0};
}

Status Window::Read(const NodeInfo& node) {
  std::string_view format, padding;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("data_format", &format));
  if (format != "NHWC") {
    return errors::Unimplemented("data_format is '", format, "', but only 'NHWC' is supported; ",
                                 "transpose the images so that their channels come last");
  }
  OPFORGE_RETURN_IF_ERROR(ReadPair(node, "ksize", &y_.size, &x_.size));
  OPFORGE_RETURN_IF_ERROR(ReadPair(node, "strides", &y_.stride, &x_.stride));
  OPFORGE_RETURN_IF_ERROR(ReadPair(node, "dilations", &y_.dilation, &x_.dilation));
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("padding", &padding));
  same_ = padding == "SAME";
  return ReadExplicitPaddings(node, padding == "EXPLICIT", &y_, &x_);
}

Status Window::Place(const char* name, const PartialTensorShape& images,
                     const PartialTensorShape* filter, Geometry* geometry) const {
  OPFORGE_RETURN_IF_ERROR(CheckImages(name, images));
  *geometry = {SizeOf(images, 0), SizeOf(images, 3), y_, x_};
  geometry->y.input = SizeOf(images, 1);
  geometry->x.input = SizeOf(images, 2);
  if (filter != nullptr) {
    geometry->y.size = SizeOf(*filter, 0);
    geometry->x.size = SizeOf(*filter, 1);
  }
  OPFORGE_RETURN_IF_ERROR(Place("height", &geometry->y));
  return Place("width", &geometry->x);
}

Status Window::Place(const char* dimension, Axis* axis) const {
  if (axis->size == 0 || axis->size > kMaxSetting) {
    return errors::InvalidArgument("the filter's ", dimension, " must be from 1 to ", kMaxSetting,
                                   ", but is ", axis->size);
  }
  if (axis->input > kMaxInput) {
    return errors::InvalidArgument("the input's ", dimension, ", ", axis->input, ", is too large");
  }
  if (axis->input < 0) return OkStatus();
  if (same_) axis->output = DivideUp(axis->input, axis->stride);
  if (axis->size < 0) return OkStatus();

  const int64_t extent = (axis->size - 1) * axis->dilation + 1;
  if (same_) {
    const int64_t padding =
        std::max<int64_t>((axis->output - 1) * axis->stride + extent - axis->input, 0);
    axis->before = padding / 2;
    axis->after = padding - axis->before;
  } else if (extent <= axis->padded()) {
    axis->output = (axis->padded() - extent) / axis->stride + 1;
  } else {
    return errors::InvalidArgument("the window's ", dimension, " is ", extent,
                                   ", which is more than the input's, ", axis->padded(),
                                   " with its padding; use a smaller window, or padding 'SAME'");
  }
  // A step that is never taken may be large enough to overflow an offset.
  if (axis->output == 1) axis->stride = 1;
  if (axis->size == 1) axis->dilation = 1;
  return OkStatus();
}

ShapeHandle Window::OutputShape(InferenceContext* c, ShapeHandle images, const Geometry& geometry,
                                DimensionHandle channels) const {
  const auto size = [&](const Axis& axis, int dimension) {
    const bool unchanged = axis.output < 0 && same_ && axis.stride == 1;
    return unchanged ? c->Dim(images, dimension) : c->MakeDim(axis.output);
  };
  return c->MakeShape({c->Dim(images, 0), size(geometry.y, 1), size(geometry.x, 2), channels});
}

Status CheckImages(const char* name, const PartialTensorShape& shape, const char* layout) {
  if (shape.unknown_rank() || shape.dims() == 4) return OkStatus();
  return errors::InvalidArgument(name, " must be of the form ", layout, ", but has shape ", shape);
}

Status CheckShapeOf(const char* what, const PartialTensorShape& expected, const char* name,
                    const PartialTensorShape& shape) {
  if (expected.IsCompatibleWith(shape)) return OkStatus();
  return errors::InvalidArgument(name, " must have the shape of the forward op's ", what, ", ",
                                 expected, ", but has shape ", shape);
}

template <typename T>
WindowKernels<T> ActiveWindowKernels() {
  WindowKernels<T> kernels;
  WithActiveIsa([&](auto bytes) { kernels = WindowKernelsFor<bytes(), T>(); });
  return kernels;
}

template WindowKernels<float> ActiveWindowKernels();
template WindowKernels<double> ActiveWindowKernels();

}  // namespace opforge::standard::dense
