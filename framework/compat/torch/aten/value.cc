// The methods of IValue.

#include <utility>

#include "framework/compat/torch/aten/storage.h"

namespace at {

IValue::IValue() = default;
IValue::IValue(Scalar number) : kind_(kNumber), number_(number) {}
IValue::IValue(Tensor tensor) : kind_(kTensor), tensor_(std::move(tensor)) {}
IValue::IValue(std::string text, Kind kind) : kind_(kind), text_(std::move(text)) {}
IValue::IValue(std::vector<IValue> items, Kind kind) : kind_(kind), items_(std::move(items)) {}
IValue::IValue(const IValue& other) = default;
IValue::IValue(IValue&& other) noexcept = default;
IValue::~IValue() = default;

IValue& IValue::operator=(IValue other) noexcept {
  kind_ = other.kind_;
  number_ = other.number_;
  tensor_ = std::move(other.tensor_);
  text_ = std::move(other.text_);
  items_ = std::move(other.items_);
  return *this;
}

void IValue::Expect(bool is_right, const char* wanted) const {
  constexpr const char* kNames[] = {"None",     "a number", "a string", "bytes",
                                    "a tensor", "a list",   "a tuple",  "a dict"};
  TORCH_CHECK(is_right, "expected ", wanted, ", but got ", kNames[kind_]);
}

const Scalar& IValue::toScalar() const { return Expect(isScalar(), "a number"), number_; }
const Tensor& IValue::toTensor() const {
  return Expect(isTensor() || isNone(), "a tensor"), tensor_;
}
const std::string& IValue::toStringRef() const {
  return Expect(isString() || kind_ == kBytes, "a string"), text_;
}
const std::vector<IValue>& IValue::toList() const {
  return Expect(kind_ >= kList, "a list"), items_;
}
int64_t IValue::toInt() const { return toScalar().toLong(); }

ScalarType IValue::toScalarType() const {
  const auto type = static_cast<ScalarType>(toScalar().toChar());
  TORCH_CHECK(elementSize(type) != 0, toInt(), " is not the number of a type");
  return type;
}

std::vector<int64_t> IValue::toIntVector() const { return to<std::vector<int64_t>>(); }
std::vector<int64_t> IValue::toSymIntVector() const { return toIntVector(); }
std::vector<double> IValue::toDoubleVector() const { return to<std::vector<double>>(); }
std::vector<Tensor> IValue::toTensorVector() const { return to<std::vector<Tensor>>(); }
List<int64_t> IValue::toIntList() const { return toIntVector(); }
List<double> IValue::toDoubleList() const { return toDoubleVector(); }
List<Tensor> IValue::toTensorList() const { return toTensorVector(); }

}  // namespace at

std::string opforge::aten::TupleType(std::initializer_list<std::string> types) {
  std::string joined;
  for (const std::string& type : types) joined += (joined.empty() ? "" : ", ") + type;
  return "(" + joined + ")";
}

void opforge::aten::CheckSameSign(int64_t wide, bool is_below_one, size_t bytes) {
  TORCH_CHECK((wide < 1) == is_below_one, "a number does not fit in an integer of ", 8 * bytes,
              " bits with its sign");
}
