// Messages, ScalarType, Scalar and Device.

#include <cmath>
#include <cstdio>
#include <sstream>

#include "framework/compat/torch/aten/storage.h"
#include "opforge/compat/torch/dispatch.h"

namespace opforge::aten {

void Piece::PrintText(std::ostream& out, const void* text) {
  out << (text == nullptr ? "" : static_cast<const char*>(text));
}

std::string Join(Pieces pieces) {
  std::ostringstream out;
  for (const Piece& piece : pieces) piece.PrintTo(out);
  return out.str();
}

void Fail(Pieces pieces, const char* otherwise) {
  throw at::Error(pieces.size() == 0 ? otherwise : Join(pieces));
}

void Warn(Pieces pieces) { std::fprintf(stderr, "Warning: %s\n", Join(pieces).c_str()); }

void FailIndex(int64_t index, int64_t size) {
  AT_ERROR("index ", index, " is out of range for a list of ", size, " items");
}

void FailDispatch(Piece name, at::ScalarType type) {
  AT_ERROR("\"", name, "\" not implemented for '", type, "'");
}

DataType ToDataType(at::ScalarType type) {
  switch (type) {
#define OPFORGE_CASE(T, Name, number, NAME) \
  case at::k##Name:                         \
    return DT_##NAME;
    OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_CASE)
#undef OPFORGE_CASE
    case at::ScalarType::Undefined:
      break;
  }
  return DT_INVALID;
}

at::ScalarType ToScalarType(DataType dtype) {
#define OPFORGE_MATCH(T, Name, number, NAME) \
  if (dtype == DT_##NAME) return at::k##Name;
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
  AT_ERROR("PyTorch has no tensor of type ", DataTypeString(dtype));
}

}  // namespace opforge::aten

namespace at {

using opforge::aten::ToDataType;

const char* toString(ScalarType type) {
#define OPFORGE_MATCH(T, Name, number, NAME) \
  if (type == k##Name) return #Name;
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
  return "Undefined";
}

std::ostream& operator<<(std::ostream& out, ScalarType type) { return out << toString(type); }

size_t elementSize(ScalarType type) { return DataTypeSize(ToDataType(type)); }
bool isIntegralType(ScalarType type, bool includeBool) {
  return DataTypeIsInteger(ToDataType(type)) || (includeBool && type == kBool);
}
bool isFloatingType(ScalarType type) { return DataTypeIsFloating(ToDataType(type)); }
bool isReducedFloatingType(ScalarType type) {
  return isFloatingType(type) && elementSize(type) < 4;
}
bool isComplexType(ScalarType type) { return DataTypeIsComplex(ToDataType(type)); }
ScalarType toOpMathType(ScalarType type) { return isReducedFloatingType(type) ? kFloat : type; }
ScalarType toRealValueType(ScalarType type) {
  return type == kComplexFloat ? kFloat : type == kComplexDouble ? kDouble : type;
}

#define OPFORGE_DEFINE_CONVERSION(T, Name, number, NAME) \
  T Scalar::to##Name() const { return to<T>(); }
OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_DEFINE_CONVERSION)
#undef OPFORGE_DEFINE_CONVERSION

int64_t Scalar::ToInteger(size_t bytes) const {
  const double limit = std::ldexp(1, 8 * static_cast<int>(bytes));
  const bool fits = isIntegral(true) ? bytes == 8 || (real_ >= -limit / 2 && real_ < limit)
                                     : real_ >= -limit / 2 && real_ < std::min(limit, 0x1p63);
  TORCH_CHECK(fits, "the number ", *this, " does not fit in an integer of ", 8 * bytes, " bits");
  return isIntegral(true) ? integer_ : static_cast<int64_t>(real_);
}

Scalar Scalar::operator-() const {
  if (isComplex()) return -toComplexDouble();
  return isFloatingPoint() ? Scalar(-real_) : Scalar(-integer_);
}

std::ostream& operator<<(std::ostream& out, const Scalar& number) {
  if (number.isComplex()) return out << number.toComplexDouble();
  return number.isFloatingPoint() ? out << number.toDouble() : out << number.toLong();
}

std::string DeviceTypeName(DeviceType type, bool lower_case) {
  std::string name = type == kCPU    ? "CPU"
                     : type == kCUDA ? "CUDA"
                     : type == kMeta ? "META"
                                     : "OTHER";
  for (char& c : name) c = lower_case ? static_cast<char>(c - 'A' + 'a') : c;
  return name;
}

std::ostream& operator<<(std::ostream& out, DeviceType type) {
  return out << DeviceTypeName(type, true);
}

Device::Device(const std::string& name) : Device(kCPU) {
  const size_t colon = name.find(':');
  if (colon != name.npos) index_ = static_cast<DeviceIndex>(std::atoi(name.c_str() + colon + 1));
  for (const DeviceType type : {kCPU, kCUDA, kMeta}) {
    type_ = type;
    if (name.substr(0, colon) == DeviceTypeName(type, true)) return;
  }
  AT_ERROR("a device must be cpu, cuda or meta, but is '", name, "'");
}

std::string Device::str() const {
  return has_index() ? at::str(type_, ":", static_cast<int>(index_)) : at::str(type_);
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

}  // namespace at
