#include "checker/sizes.h"

#include <map>
#include <set>

namespace opforge::check {
namespace {

constexpr int64_t kLongestShape = 8;

std::vector<Sizes> ShapesWithSize(const Case& call, const SizeGroup& group, int64_t size) {
  std::vector<Sizes> shapes;
  for (const Tensor& input : call.inputs) shapes.push_back(SizesOf(input));
  for (const auto& [input, axis] : group.places) shapes[input][axis] = size;
  return shapes;
}

void RespellSize(const SizeGroup& group, int64_t size, Case* call) {
  for (Tensor& input : call->inputs) {
    const int64_t count = input.NumElements();
    if (!DataTypeIsInteger(input.dtype()) || input.dims() > 1 || count > kLongestShape) continue;
    for (const auto& place : group.places) {
      const int64_t at = count == 1 ? 0 : place.second;
      if (at < count && NumberAt(input, at) == group.size) input = WithNumber(input, at, size);
    }
  }
  for (AttrValue& attr : call->attrs) {
    if (!attr.is_list() && attr.ints() == Span<int64_t>{group.size}) attr = size;
  }
}

}  // namespace

std::vector<SizeGroup> SizeGroups(const Case& call) {
  enum Likeness { kAnywhere, kFromFront, kFromBack, kAlone };
  std::map<std::tuple<Likeness, int64_t, size_t, int>, SizeGroup> groups;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    const Tensor& tensor = call.inputs[input];
    for (int axis = 0; axis < tensor.dims(); ++axis) {
      const int64_t size = tensor.dim_size(axis);
      const auto join = [&](Likeness likeness, size_t which, int position) {
        SizeGroup& group = groups[{likeness, size, which, position}];
        group.size = size;
        group.places.emplace_back(input, axis);
      };
      join(kAnywhere, 0, 0);
      join(kFromFront, 0, axis);
      join(kFromBack, 0, tensor.dims() - axis);
      join(kAlone, input, axis);
    }
  }
  std::vector<SizeGroup> distinct;
  std::set<decltype(SizeGroup::places)> seen;
  for (auto& [key, group] : groups) {
    if (seen.insert(group.places).second) distinct.push_back(std::move(group));
  }
  return distinct;
}

double ElementsWithSize(const Case& call, const SizeGroup& group, int64_t size) {
  double total = 0;
  for (const Sizes& shape : ShapesWithSize(call, group, size)) total += CountOf(shape);
  return total;
}

Case WithSize(Case call, const SizeGroup& group, int64_t size, Resize how) {
  if (how == Resize::kWithValues) RespellSize(group, size, &call);
  const std::vector<Sizes> shapes = ShapesWithSize(call, group, size);
  for (size_t i = 0; i < shapes.size(); ++i) {
    Tensor& input = call.inputs[i];
    if (shapes[i] == SizesOf(input)) continue;
    const int64_t lost = input.NumElements() - TensorShape(shapes[i]).num_elements();
    input = Resized(input, shapes[i], how == Resize::kKeepLast ? std::max<int64_t>(lost, 0) : 0);
  }
  return call;
}

Case WithoutAxes(Case call, const SizeGroup& group) {
  for (const auto& [input, axis] : std::map(group.places.begin(), group.places.end())) {
    Sizes sizes = SizesOf(call.inputs[input]);
    sizes.erase(sizes.begin() + axis);
    call.inputs[input] = Resized(call.inputs[input], sizes);
  }
  return call;
}

Case WithShape(Case call, size_t input, const Sizes& sizes) {
  call.inputs[input] = Resized(call.inputs[input], sizes);
  return call;
}

}  // namespace opforge::check
