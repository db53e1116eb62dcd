#include "framework/compat/torch/aten/promotion.h"

#include <utility>

namespace opforge::aten {
namespace {

enum Kind { kBoolean, kInteger, kReal, kComplex };

Kind KindOf(at::ScalarType type) {
  return at::isComplexType(type)    ? kComplex
         : at::isFloatingType(type) ? kReal
         : type == at::kBool        ? kBoolean
                                    : kInteger;
}

// Returns the operand's priority in type promotion. A tensor with dimensions has the highest
// priority, then a tensor of rank 0, then a number.
int WeightOf(Operand operand) {
  return operand.tensor == nullptr ? 0 : operand.tensor->dim() == 0 ? 1 : 2;
}

at::ScalarType TypeOf(Operand operand) {
  TORCH_CHECK(operand.tensor != nullptr ? operand.tensor->defined() : operand.number.has_value(),
              "an operand is not defined");
  return operand.tensor != nullptr ? operand.tensor->scalar_type()
                                   : UsualType(operand.number->type());
}

}  // namespace

at::ScalarType UsualType(at::ScalarType type) {
  const at::ScalarType real = at::get_default_dtype();
  const at::ScalarType by_kind[] = {at::kBool, at::kLong, real,
                                    real == at::kDouble ? at::kComplexDouble : at::kComplexFloat};
  return by_kind[KindOf(type)];
}

at::ScalarType FloatingFor(at::ScalarType type) {
  return KindOf(type) < kReal ? UsualType(at::kFloat) : type;
}

at::ScalarType WorkingType(at::ScalarType type) {
  return type == at::kBool ? at::kInt : at::toOpMathType(type);
}

at::Device CommonDevice(std::initializer_list<Operand> operands) {
  std::optional<at::Device> common;
  for (const Operand& operand : operands) {
    if (operand.tensor == nullptr || (operand.tensor->is_cpu() && operand.tensor->dim() == 0))
      continue;
    const at::Device device = operand.tensor->device();
    TORCH_CHECK(device == common.value_or(device),
                "Expected all tensors to be on the same device, but found ", *common, " and ",
                device);
    common = device;
  }
  return common.value_or(at::kCPU);
}

void CheckFits(at::ScalarType result, at::ScalarType out) {
  TORCH_CHECK(KindOf(result) <= KindOf(out), "result type ", result,
              " can't be cast to the desired output type ", out);
}

}  // namespace opforge::aten

namespace at {

using namespace opforge::aten;

ScalarType promoteTypes(ScalarType a, ScalarType b) {
  if (a == b) return a;
  if (KindOf(a) < KindOf(b) || (KindOf(a) == KindOf(b) && elementSize(a) < elementSize(b)))
    std::swap(a, b);
  if (KindOf(a) != KindOf(b)) return isComplexType(a) && b == kDouble ? kComplexDouble : a;
  if (elementSize(a) > elementSize(b)) return a;
  // The types have the same size: they are a signed and an unsigned integer, or two narrow floats.
  return KindOf(a) == kReal ? kFloat : elementSize(a) == 1 ? kShort : kLong;
}

ScalarType result_type(Operand a, Operand b) {
  if (WeightOf(a) < WeightOf(b)) std::swap(a, b);
  const ScalarType heavy = TypeOf(a), light = TypeOf(b);
  if (WeightOf(a) == WeightOf(b)) return promoteTypes(heavy, light);
  if (KindOf(heavy) >= KindOf(light)) return heavy;
  return KindOf(heavy) == kReal ? promoteTypes(heavy, kComplexFloat) : light;
}

std::vector<int64_t> infer_size(IntArrayRef a, IntArrayRef b) {
  const IntArrayRef shorter = a.size() < b.size() ? a : b;
  Sizes sizes = (a.size() < b.size() ? b : a).vec();
  for (size_t d = 0; d < shorter.size(); ++d) {
    int64_t& size = sizes[sizes.size() - shorter.size() + d];
    if (size == 1) size = shorter[d];
    TORCH_CHECK(shorter[d] == 1 || shorter[d] == size, "the shapes ", a, " and ", b,
                " cannot be broadcast together");
  }
  return sizes;
}

}  // namespace at
