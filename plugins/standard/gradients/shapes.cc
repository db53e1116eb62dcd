#include "plugins/standard/gradients/shapes.h"

#include <algorithm>

namespace opforge::standard {
namespace {

bool FitsInt32(Span<int64_t> sizes) {
  return std::all_of(sizes.begin(), sizes.end(), [](int64_t size) { return size <= INT32_MAX; });
}

// The axes of the result along which `x` is repeated, if they are known.
std::optional<std::vector<int64_t>> RepeatedAxes(const PartialTensorShape& x,
                                                 const PartialTensorShape& other) {
  std::vector<int64_t> axes;
  if (other.dims() == 0) return axes;
  if (x.unknown_rank() || other.unknown_rank()) return std::nullopt;
  const int rank = std::max(x.dims(), other.dims());
  const auto size_at = [&](const PartialTensorShape& shape, int axis) {
    const int own_axis = axis - (rank - shape.dims());
    return own_axis < 0 ? 1 : shape.dim_size(own_axis);
  };
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t size = size_at(x, axis);
    const bool may_repeat = size_at(other, axis) != 1;
    if (size == -1 && may_repeat) return std::nullopt;
    if (axis < rank - x.dims() || (size == 1 && may_repeat)) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Value Integer(const GradientContext& c, int64_t number) {
  Tensor scalar(DT_INT32, {});
  scalar.scalar<int32>()() = static_cast<int32>(number);
  return c.Constant(scalar);
}

Value Integers(const GradientContext& c, Span<int64_t> numbers) {
  Tensor vector(DT_INT32, {numbers.size()});
  std::copy(numbers.begin(), numbers.end(), vector.flat<int32>().data());
  return c.Constant(vector);
}

Value AsInt32(const GradientContext& c, Value integers) {
  return integers.dtype() == DT_INT32 ? integers : c.Op("Cast", {integers}, {{"DstT", DT_INT32}});
}

std::optional<std::vector<int64_t>> KnownIntegers(Value integers) {
  const Tensor* known = integers.constant();
  const auto all = [](auto view) { return std::vector<int64_t>(view.begin(), view.end()); };
  if (known != nullptr && known->dtype() == DT_INT32) return all(known->flat<int32>());
  if (known != nullptr && known->dtype() == DT_INT64) return all(known->flat<int64>());
  return std::nullopt;
}

Value ShapeOf(const GradientContext& c, Value x) {
  const Span<int64_t> sizes = x.shape().dim_sizes();
  return x.shape().IsFullyDefined() && FitsInt32(sizes) ? Integers(c, sizes) : c.Op("Shape", {x});
}

Value ReshapeLike(const GradientContext& c, Value value, Value x) {
  const Span<int64_t> sizes = x.shape().dim_sizes();
  // Reshape works out one unknown size by itself, unless another is 0.
  const auto unknown = std::count(sizes.begin(), sizes.end(), -1);
  const bool is_decided =
      !x.shape().unknown_rank() && FitsInt32(sizes) &&
      (unknown == 0 || (unknown == 1 && std::count(sizes.begin(), sizes.end(), 0) == 0));
  if (is_decided && value.shape() == x.shape()) return value;
  return c.Op("Reshape", {value, is_decided ? Integers(c, sizes) : c.Op("Shape", {x})});
}

Value Unbroadcast(const GradientContext& c, Value gradient, Value x, Value other) {
  const std::optional<std::vector<int64_t>> axes = RepeatedAxes(x.shape(), other.shape());
  if (!axes) {
    const Value found = c.Op("BroadcastGradientArgs", {ShapeOf(c, x), ShapeOf(c, other)})[0];
    return ReshapeLike(c, c.Op("Sum", {gradient, found}), x);
  }
  if (axes->empty()) return gradient;
  const Value sum = c.Op("Sum", {gradient, Integers(c, *axes)});
  const bool only_new_axes = axes->back() < other.shape().dims() - x.shape().dims();
  return only_new_axes ? sum : ReshapeLike(c, sum, x);
}

}  // namespace opforge::standard
