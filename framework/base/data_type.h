// Element types, and the C++ types that stand for them.

#ifndef OPFORGE_BASE_DATA_TYPE_H_
#define OPFORGE_BASE_DATA_TYPE_H_

#include <cstdint>
#include <string>
#include <type_traits>

#include "opforge/base/float8.h"
#include "opforge/base/half.h"
#include "opforge/base/str_cat.h"
#include "opforge/plugin_abi.h"

namespace opforge {

// `int8`, `int16`, `int32`, `int64`, `uint8`, `uint16`, `uint32` and `uint64` are TensorFlow's
// names for the fixed-width integers.
using int8 = int8_t;
using int16 = int16_t;
using int32 = int32_t;
using int64 = int64_t;
using uint8 = uint8_t;
using uint16 = uint16_t;
using uint32 = uint32_t;
using uint64 = uint64_t;
using std::string;
using tstring = std::string;  // The element of a DT_STRING tensor may hold any bytes.

// The element of a DT_RESOURCE tensor: the name of one of the session's resources.
struct ResourceHandle {
  std::string name;  // The name is the one that LookupResource takes.
};

// The only list of element types. Each row has a constant, a name in specs, a kind, and the C++
// type of an element as it crosses the ABI. A complex element is two of that type.
#define OPFORGE_FOR_EACH_DATA_TYPE(X)                              \
  X(FLOAT, "float", kFloating, float)                              \
  X(DOUBLE, "double", kFloating, double)                           \
  X(INT32, "int32", kSigned, int32_t)                              \
  X(UINT8, "uint8", kUnsigned, uint8_t)                            \
  X(INT16, "int16", kSigned, int16_t)                              \
  X(INT8, "int8", kSigned, int8_t)                                 \
  X(STRING, "string", kText, OF_String)                            \
  X(COMPLEX64, "complex64", kComplex, float)                       \
  X(INT64, "int64", kSigned, int64_t)                              \
  X(BOOL, "bool", kBool, bool)                                     \
  X(BFLOAT16, "bfloat16", kFloating, ::opforge::bfloat16)          \
  X(UINT16, "uint16", kUnsigned, uint16_t)                         \
  X(COMPLEX128, "complex128", kComplex, double)                    \
  X(HALF, "half", kFloating, ::opforge::half)                      \
  X(RESOURCE, "resource", kText, OF_String)                        \
  X(UINT32, "uint32", kUnsigned, uint32_t)                         \
  X(UINT64, "uint64", kUnsigned, uint64_t)                         \
  X(FLOAT8_E5M2, "float8_e5m2", kFloating, ::opforge::float8_e5m2) \
  X(FLOAT8_E4M3FN, "float8_e4m3fn", kFloating, ::opforge::float8_e4m3fn)

// The type of a tensor's elements, as in DT_FLOAT.
enum DataType : int32_t {
  DT_INVALID = OF_INVALID,
#define OPFORGE_CONSTANT(NAME, name, kind, Part) DT_##NAME = OF_##NAME,
  OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_CONSTANT)
#undef OPFORGE_CONSTANT
};

namespace detail {

enum class TypeKind : uint8_t { kInvalid, kBool, kSigned, kUnsigned, kFloating, kComplex, kText };

struct DataTypeRow {
  char name[14] = "invalid";
  uint8_t size = 0;  // The bytes in an element as it crosses the ABI.
  TypeKind kind = TypeKind::kInvalid;
};

// Every type, in the order of their numbers.
inline constexpr DataType kAllDataTypes[] = {
#define OPFORGE_CONSTANT(NAME, name, kind, Part) DT_##NAME,
    OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_CONSTANT)
#undef OPFORGE_CONSTANT
};

// One more than the highest type number. Unused numbers belong to TensorFlow types that OpForge
// lacks.
inline constexpr int32_t kNumDataTypes =
    kAllDataTypes[sizeof(kAllDataTypes) / sizeof(DataType) - 1] + 1;

struct DataTypeTable {
  constexpr DataTypeTable() {
#define OPFORGE_ROW(NAME, name, kind, Part)                                               \
  rows[DT_##NAME] = {name, sizeof(Part) * (TypeKind::kind == TypeKind::kComplex ? 2 : 1), \
                     TypeKind::kind};
    OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_ROW)
#undef OPFORGE_ROW
  }

  DataTypeRow rows[kNumDataTypes];
};
inline constexpr DataTypeTable kDataTypes;

constexpr const DataTypeRow& RowOf(int32_t dtype) {
  return kDataTypes.rows[dtype >= 0 && dtype < kNumDataTypes ? dtype : 0];
}

constexpr bool IsValidType(int32_t dtype) { return RowOf(dtype).size != 0; }

// The lowest ABI level that has the type.
constexpr uint32_t LevelOf(int32_t dtype) { return dtype > DT_UINT64 ? 2 : 1; }

// Whether elements cross the ABI as OF_String.
constexpr bool IsText(int32_t dtype) { return dtype == DT_STRING || dtype == DT_RESOURCE; }

// Integers are matched by width and sign, so `long` and `long long` are both int64.
template <typename T>
constexpr DataType BuiltInType() {
  if (std::is_same_v<T, std::string>) return DT_STRING;
  if (std::is_same_v<T, ResourceHandle>) return DT_RESOURCE;
  if (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    const TypeKind kind = std::is_signed_v<T> ? TypeKind::kSigned : TypeKind::kUnsigned;
    for (const DataType dtype : kAllDataTypes) {
      if (RowOf(dtype).kind == kind && RowOf(dtype).size == sizeof(T)) return dtype;
    }
  }
#define OPFORGE_MATCH(NAME, name, kind, Part) \
  if (std::is_same_v<T, Part> && TypeKind::kind < TypeKind::kComplex) return DT_##NAME;
  OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
  return DT_INVALID;
}

// Specialised for other libraries' types, such as Eigen::half.
template <typename T, typename = void>
struct TypeOf {
  static constexpr DataType value = BuiltInType<T>();
};

// std::complex is detected by its imag() method, because including <complex> would double an op's
// compile time.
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

// Maps the C++ type of an element to its DataType. A type that has none does not compile.
template <typename T>
struct DataTypeToEnum {
  // `value` and v() both give the DataType of T.
  static constexpr DataType value = detail::TypeOf<std::remove_cv_t<T>>::value;
  static_assert(value != DT_INVALID, "This C++ type cannot be the element of a tensor.");
  static constexpr DataType v() { return value; }
};

// Returns the type's name in specs, as in "float".
inline std::string DataTypeString(DataType dtype) { return detail::RowOf(dtype).name; }

// Returns the bytes in one element, or 0 for a type whose elements vary in size.
constexpr int DataTypeSize(DataType dtype) {
  return detail::IsText(dtype) ? 0 : detail::RowOf(dtype).size;
}

// Returns whether the type is half, bfloat16, float, double or one of the 8-bit floats.
constexpr bool DataTypeIsFloating(DataType dtype) {
  return detail::RowOf(dtype).kind == detail::TypeKind::kFloating;
}
// Returns whether the type is complex64 or complex128.
constexpr bool DataTypeIsComplex(DataType dtype) {
  return detail::RowOf(dtype).kind == detail::TypeKind::kComplex;
}
// Returns whether tensors of this type have gradients.
constexpr bool DataTypeIsDifferentiable(DataType dtype) {
  return DataTypeIsFloating(dtype) || DataTypeIsComplex(dtype);
}
// Returns whether the type is an unsigned integer. The result is false for DT_BOOL.
constexpr bool DataTypeIsUnsigned(DataType dtype) {
  return detail::RowOf(dtype).kind == detail::TypeKind::kUnsigned;
}
// Returns whether the type is a signed integer. The result is false for floating-point types.
constexpr bool DataTypeIsSigned(DataType dtype) {
  return detail::RowOf(dtype).kind == detail::TypeKind::kSigned;
}
// Returns whether the type is a signed or an unsigned integer.
constexpr bool DataTypeIsInteger(DataType dtype) {
  return DataTypeIsSigned(dtype) || DataTypeIsUnsigned(dtype);
}

}  // namespace opforge

#endif  // OPFORGE_BASE_DATA_TYPE_H_
