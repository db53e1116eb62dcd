#include "checker/case.h"

#include <cmath>
#include <numeric>

#include "checker/values/json_attr.h"
#include "opforge/base/attr_kind.h"

namespace opforge::check {
namespace {

using detail::View;

std::string TensorName(const OF_ArgInfo& argument, size_t item) {
  return StrCat(View(argument.name), LengthAttr(argument) < 0 ? "" : StrCat("[", item, "]"));
}

// The argument that an input belongs to. Leaves its index within that in `input`.
const OF_ArgInfo& Locate(const Case& call, size_t* input) {
  size_t argument = 0;
  while (*input >= static_cast<size_t>(call.argument_sizes[argument]))
    *input -= call.argument_sizes[argument++];
  return *call.subject->inputs()[argument];
}

}  // namespace

const OF_ArgInfo& Case::ArgumentOf(size_t input) const { return Locate(*this, &input); }

std::string Case::InputName(size_t input) const {
  const OF_ArgInfo& argument = Locate(*this, &input);
  return TensorName(argument, input);
}

std::string Case::InputLabel(size_t input) const {
  return StrCat("input '", InputName(input), "'");
}

int64_t Case::CountElements() const {
  return std::accumulate(
      inputs.begin(), inputs.end(), int64_t{0},
      [](int64_t sum, const Tensor& input) { return sum + input.NumElements(); });
}

bool Case::FloatsAreWithin(Number least, Number most) const {
  const auto are_small = [&](auto values) {
    return std::all_of(values.begin(), values.end(),
                       [&](Number x) { return std::fabs(x) <= most; });
  };
  for (const AttrValue& attr : attrs) {
    if (!are_small(attr.floats()) || !are_small(attr.doubles())) return false;
  }
  for (const Tensor& input : inputs) {
    const int64_t count = DataTypeIsDifferentiable(input.dtype()) ? CountNumbers(input) : 0;
    for (int64_t i = 0; i < count; ++i) {
      const Number magnitude = std::fabs(NumberAt(input, i));
      if (!(magnitude >= least && magnitude <= most)) return false;
    }
  }
  return true;
}

Variant Case::variant() const {
  Variant chosen = {{}, label};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int attr = TypeAttr(ArgumentOf(i));
    if (attr >= 0) chosen.types.emplace(attr, inputs[i].dtype());
  }
  for (size_t i = 0; i < attrs.size(); ++i) {
    const OF_AttrValue* value =
        attrs[i].kind() != 0 ? &attrs[i].abi() : subject->attrs()[i]->default_value;
    if (value != nullptr && value->kind == OF_ATTR_TYPE && value->count != 0)
      chosen.types.emplace(i, TypesIn(*value)[0]);
  }
  return chosen;
}

std::string Case::FirstDevice() const {
  if (subject->devices.size() == subject->devices.count(kCpu)) return kCpu;
  const std::vector<std::string> devices = subject->DevicesFor(variant());
  return devices.empty() ? kCpu : devices[0];
}

bool Case::SharesKernelWith(const Case& other) const {
  const auto has_same_type = [](const Tensor& a, const Tensor& b) {
    return a.dtype() == b.dtype();
  };
  const auto is_same = [](const AttrValue& a, const AttrValue& b) {
    return detail::SameAttr(a.abi(), b.abi());
  };
  return subject == other.subject && label == other.label &&
         argument_sizes == other.argument_sizes &&
         std::equal(inputs.begin(), inputs.end(), other.inputs.begin(), has_same_type) &&
         std::equal(attrs.begin(), attrs.end(), other.attrs.begin(), is_same);
}

bool Case::ReusesKernel() const {
  const auto shares = [this](const Case& earlier) { return SharesKernelWith(earlier); };
  return !subject->needs_graph() && !before.empty() &&
         std::all_of(before.begin(), before.end(), shares);
}

void Case::SetListLength(int attr, int32_t length) {
  const std::vector<Tensor> old = std::exchange(inputs, {});
  auto first = old.begin();
  for (size_t argument = 0; argument < argument_sizes.size(); ++argument) {
    int32_t& size = argument_sizes[argument];
    const int32_t old_size = size;
    if (size != 0 && LengthAttr(*subject->inputs()[argument]) == attr) size = length;
    for (int32_t i = 0; i < size; ++i) inputs.push_back(first[std::min(i, old_size - 1)]);
    first += old_size;
  }
  attrs[attr] = {};
}

void Case::LeaveOut(size_t input) {
  const Span<const OF_ArgInfo*> arguments = subject->inputs();
  argument_sizes[std::find(arguments.begin(), arguments.end(), &ArgumentOf(input)) -
                 arguments.begin()] = 0;
  inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(input));
}

detail::Signature Case::signature() const {
  detail::Signature signature = {argument_sizes, {}, {}};
  for (const Tensor& input : inputs) signature.input_types.push_back(input.dtype());
  for (size_t i = 0; i < attrs.size(); ++i) {
    if (attrs[i].kind() != 0)
      signature.attrs.emplace_back(View(subject->attrs()[i]->name), attrs[i]);
  }
  if (!label.empty()) signature.attrs.emplace_back("_kernel", label);
  return signature;
}

Tensor FixedSeed() { return Filled(DT_INT32, {2}, {20, 11}); }

std::vector<OutputInfo> DescribeOutputs(const Subject& subject, const OF_Node& node) {
  std::vector<OutputInfo> outputs;
  for (const OF_ArgInfo* argument : subject.outputs()) {
    int32_t begin = 0, end = 0;
    detail::ThrowIfFailed(
        node.host->find_argument(&node, /*is_output=*/1, argument->name, &begin, &end));
    for (int32_t i = 0; i < end - begin; ++i)
      outputs.push_back({StrCat(argument->is_mutable ? "the new value of '" : "output '",
                                TensorName(*argument, i), "'"),
                         argument});
  }
  return outputs;
}

}  // namespace opforge::check
