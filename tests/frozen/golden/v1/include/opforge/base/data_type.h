// Element types, and the C++ types that stand for them.

#ifndef OPFORGE_BASE_DATA_TYPE_H_
#define OPFORGE_BASE_DATA_TYPE_H_

#include <cstdint>
#include <string>
#include <type_traits>

#include "opforge/base/half.h"
#include "opforge/base/str_cat.h"
#include "opforge/plugin_abi.h"

namespace opforge {

using int8 = int8_t;
using int16 = int16_t;
using int32 = int32_t;
using int64 = int64_t;
using uint8 = uint8_t;
using uint16 = uint16_t;
using uint32 = uint32_t;
using uint64 = uint64_t;
using std::string;
using tstring = std::string;

// The element of a DT_RESOURCE tensor: the name of one of the session's resources.
struct ResourceHandle {
  std::string name;
};

enum DataType : int32_t {
  DT_INVALID = OF_INVALID,
  DT_FLOAT = OF_FLOAT,
  DT_DOUBLE = OF_DOUBLE,
  DT_INT32 = OF_INT32,
  DT_UINT8 = OF_UINT8,
  DT_INT16 = OF_INT16,
  DT_INT8 = OF_INT8,
  DT_STRING = OF_STRING,
  DT_COMPLEX64 = OF_COMPLEX64,
  DT_INT64 = OF_INT64,
  DT_BOOL = OF_BOOL,
  DT_BFLOAT16 = OF_BFLOAT16,
  DT_UINT16 = OF_UINT16,
  DT_COMPLEX128 = OF_COMPLEX128,
  DT_HALF = OF_HALF,
  DT_RESOURCE = OF_RESOURCE,
  DT_UINT32 = OF_UINT32,
  DT_UINT64 = OF_UINT64,
};

namespace detail {

struct DataTypeRow {
  char name[11];
  uint8_t size;  // Of an element as it crosses the ABI.
};

// By DataType. The gaps are numbers that TensorFlow gives to types which OpForge lacks.
inline constexpr DataTypeRow kDataTypes[] = {
    {"invalid", 0},   {"float", 4},   {"double", 8},  {"int32", 4},       {"uint8", 1},
    {"int16", 2},     {"int8", 1},    {"string", 16}, {"complex64", 8},   {"int64", 8},
    {"bool", 1},      {"invalid", 0}, {"invalid", 0}, {"invalid", 0},     {"bfloat16", 2},
    {"invalid", 0},   {"invalid", 0}, {"uint16", 2},  {"complex128", 16}, {"half", 2},
    {"resource", 16}, {"invalid", 0}, {"uint32", 4},  {"uint64", 8}};
inline constexpr int32_t kNumDataTypes = sizeof(kDataTypes) / sizeof(kDataTypes[0]);

constexpr const DataTypeRow& RowOf(int32_t dtype) {
  return kDataTypes[dtype >= 0 && dtype < kNumDataTypes ? dtype : 0];
}

constexpr bool IsValidType(int32_t dtype) { return RowOf(dtype).size != 0; }

// Whether elements cross the ABI as OF_String.
constexpr bool IsText(int32_t dtype) { return dtype == DT_STRING || dtype == DT_RESOURCE; }

// Integers go by width and sign, so `long` and `long long` are both int64.
template <typename T>
constexpr DataType BuiltInType() {
  if (std::is_same_v<T, bool>) return DT_BOOL;
  if (std::is_same_v<T, float>) return DT_FLOAT;
  if (std::is_same_v<T, double>) return DT_DOUBLE;
  if (std::is_same_v<T, half>) return DT_HALF;
  if (std::is_same_v<T, bfloat16>) return DT_BFLOAT16;
  if (std::is_same_v<T, std::string>) return DT_STRING;
  if (std::is_same_v<T, ResourceHandle>) return DT_RESOURCE;
  if (!std::is_integral_v<T>) return DT_INVALID;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? DT_INT8 : DT_UINT8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? DT_INT16 : DT_UINT16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? DT_INT32 : DT_UINT32;
  if (sizeof(T) == 8) return std::is_signed_v<T> ? DT_INT64 : DT_UINT64;
  return DT_INVALID;
}

// Specialised for other libraries' types, such as Eigen::half.
template <typename T, typename = void>
struct TypeOf {
  static constexpr DataType value = BuiltInType<T>();
};

// std::complex is known by its looks, as including <complex> would double an op's compile time.
template <typename T>
struct TypeOf<T, std::void_t<decltype(std::declval<T>().imag())>> {
  using Part = decltype(std::declval<T>().imag());
  static constexpr DataType value = std::is_same_v<Part, float>    ? DT_COMPLEX64
                                    : std::is_same_v<Part, double> ? DT_COMPLEX128
                                                                   : DT_INVALID;
};

template <>
struct Printer<DataType> {
  static const char* Print(DataType dtype) { return RowOf(dtype).name; }
};

}  // namespace detail

template <typename T>
struct DataTypeToEnum {
  static constexpr DataType value = detail::TypeOf<std::remove_cv_t<T>>::value;
  static_assert(value != DT_INVALID, "This C++ type cannot be the element of a tensor.");
  static constexpr DataType v() { return value; }
};

// The name that a spec uses, as in "float".
inline std::string DataTypeString(DataType dtype) { return detail::RowOf(dtype).name; }

// The bytes in one element, or 0 for a type whose elements vary in size.
constexpr int DataTypeSize(DataType dtype) {
  return detail::IsText(dtype) ? 0 : detail::RowOf(dtype).size;
}

constexpr bool DataTypeIsFloating(DataType dtype) {
  return dtype == DT_FLOAT || dtype == DT_DOUBLE || dtype == DT_HALF || dtype == DT_BFLOAT16;
}
constexpr bool DataTypeIsComplex(DataType dtype) {
  return dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128;
}
// Whether tensors of this type have gradients.
constexpr bool DataTypeIsDifferentiable(DataType dtype) {
  return DataTypeIsFloating(dtype) || DataTypeIsComplex(dtype);
}
constexpr bool DataTypeIsUnsigned(DataType dtype) {
  return dtype == DT_UINT8 || dtype == DT_UINT16 || dtype == DT_UINT32 || dtype == DT_UINT64;
}
constexpr bool DataTypeIsSigned(DataType dtype) {
  return dtype == DT_INT8 || dtype == DT_INT16 || dtype == DT_INT32 || dtype == DT_INT64;
}
constexpr bool DataTypeIsInteger(DataType dtype) {
  return DataTypeIsSigned(dtype) || DataTypeIsUnsigned(dtype);
}

}  // namespace opforge

#endif  // OPFORGE_BASE_DATA_TYPE_H_
