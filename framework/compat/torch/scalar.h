// ScalarType, the type of an element, and Scalar, a number of any type.

#ifndef OPFORGE_COMPAT_TORCH_SCALAR_H_
#define OPFORGE_COMPAT_TORCH_SCALAR_H_

#include <complex>
#include <cstdint>
#include <ostream>
#include <type_traits>

#include "opforge/compat/torch/numbers.h"

// Each type has a C++ type, a name, PyTorch's number, and the name of OpForge's constant.
#define OPFORGE_FOR_EACH_SCALAR_TYPE(X)                    \
  X(uint8_t, Byte, 0, UINT8)                               \
  X(int8_t, Char, 1, INT8)                                 \
  X(int16_t, Short, 2, INT16)                              \
  X(int32_t, Int, 3, INT32)                                \
  X(int64_t, Long, 4, INT64)                               \
  X(::at::Half, Half, 5, HALF)                             \
  X(float, Float, 6, FLOAT)                                \
  X(double, Double, 7, DOUBLE)                             \
  X(::std::complex<float>, ComplexFloat, 9, COMPLEX64)     \
  X(::std::complex<double>, ComplexDouble, 10, COMPLEX128) \
  X(bool, Bool, 11, BOOL)                                  \
  X(::at::BFloat16, BFloat16, 15, BFLOAT16)                \
  X(::at::Float8_e5m2, Float8_e5m2, 23, FLOAT8_E5M2)       \
  X(::at::Float8_e4m3fn, Float8_e4m3fn, 24, FLOAT8_E4M3FN) \
  X(uint16_t, UInt16, 27, UINT16)                          \
  X(uint32_t, UInt32, 28, UINT32)                          \
  X(uint64_t, UInt64, 29, UINT64)

namespace at {

enum class ScalarType : int8_t {
#define OPFORGE_CONSTANT(T, Name, number, NAME) Name = number,
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_CONSTANT)
#undef OPFORGE_CONSTANT
      Undefined = 46
};
using Dtype = ScalarType;

template <typename T>
struct CppTypeToScalarType;

namespace impl {
template <ScalarType kType>
struct ScalarTypeToCPPType;
template <ScalarType kType>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<kType>::type;
}  // namespace impl

#define OPFORGE_DEFINE_TYPE(T, Name, number, NAME)                                         \
  inline constexpr ScalarType k##Name = ScalarType::Name;                                  \
  template <>                                                                              \
  struct CppTypeToScalarType<T> : std::integral_constant<ScalarType, ScalarType::Name> {}; \
  template <>                                                                              \
  struct impl::ScalarTypeToCPPType<ScalarType::Name> {                                     \
    using type = T;                                                                        \
  };
OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_DEFINE_TYPE)
#undef OPFORGE_DEFINE_TYPE

template <>
struct CppTypeToScalarType<long long> : CppTypeToScalarType<int64_t> {};

inline constexpr ScalarType kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt;
inline constexpr ScalarType kInt64 = kLong, kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
inline constexpr ScalarType kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
inline constexpr ScalarType kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

const char* toString(ScalarType type);
std::ostream& operator<<(std::ostream& out, ScalarType type);
size_t elementSize(ScalarType type);
bool isIntegralType(ScalarType type, bool includeBool = false);
bool isFloatingType(ScalarType type);
bool isReducedFloatingType(ScalarType type);
bool isComplexType(ScalarType type);
ScalarType toOpMathType(ScalarType type);
ScalarType toRealValueType(ScalarType type);
ScalarType promoteTypes(ScalarType a, ScalarType b);
inline ScalarType promote_types(ScalarType a, ScalarType b) { return promoteTypes(a, b); }

// What Tensor::dtype() returns.
class TypeMeta {
 public:
  constexpr explicit TypeMeta(ScalarType type = ScalarType::Undefined) : type_(type) {}
  constexpr operator ScalarType() const { return type_; }

  template <typename T>
  static constexpr TypeMeta Make() {
    return TypeMeta(CppTypeToScalarType<T>::value);
  }
  static constexpr TypeMeta fromScalarType(ScalarType type) { return TypeMeta(type); }
  template <typename T>
  constexpr bool Match() const {
    return type_ == CppTypeToScalarType<T>::value;
  }
  constexpr ScalarType toScalarType() const { return type_; }
  size_t itemsize() const { return elementSize(type_); }
  std::string_view name() const { return toString(type_); }

 private:
  ScalarType type_;
};

inline ScalarType typeMetaToScalarType(TypeMeta type) { return type; }
inline TypeMeta scalarTypeToTypeMeta(ScalarType type) { return TypeMeta(type); }
// Returns what `torch.set_default_dtype` has set, in an eager call, and otherwise float.
TypeMeta get_default_dtype();

// Holds a bool, an integer, a real number or a complex one.
class Scalar {
 public:
  Scalar() = default;
  template <typename T,
            typename = std::enable_if_t<std::is_arithmetic_v<T> ||
                                        (std::is_enum_v<T> && std::is_convertible_v<T, int>) ||
                                        is_reduced_floating_point_v<T>>>
  Scalar(T value) : real_(static_cast<double>(value)) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      type_ = std::is_same_v<T, bool> ? kBool : kLong;
      integer_ = static_cast<int64_t>(value);
    } else {
      type_ = kDouble;
    }
  }
  template <typename T>
  Scalar(complex<T> value) : type_(kComplexDouble), real_(value.real()), imaginary_(value.imag()) {}
  Scalar(SymInt value) : Scalar(value.expect_int()) {}

  // Returns the widest type of the number's kind: bool, int64, double or complex double.
  ScalarType type() const { return type_; }
  bool isBoolean() const { return type_ == kBool; }
  bool isIntegral(bool includeBool = false) const {
    return type_ == kLong || (includeBool && isBoolean());
  }
  bool isFloatingPoint() const { return type_ == kDouble; }
  bool isComplex() const { return type_ == kComplexDouble; }

  template <typename T>
  T to() const {
    if constexpr (std::is_same_v<T, complex<float>> || std::is_same_v<T, complex<double>>) {
      return T(real_, imaginary_);
    } else if constexpr (std::is_same_v<T, bool>) {
      return real_ != 0 || imaginary_ != 0;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(ToInteger(sizeof(T)));
    } else {
      return static_cast<T>(real_);
    }
  }
#define OPFORGE_DEFINE_CONVERSION(T, Name, number, NAME) T to##Name() const;
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_DEFINE_CONVERSION)
#undef OPFORGE_DEFINE_CONVERSION
  SymInt toSymInt() const { return toLong(); }

  Scalar operator-() const;

 private:
  // Fails unless an integer of this many bytes, signed or not, can hold the number.
  int64_t ToInteger(size_t bytes) const;

  ScalarType type_ = kLong;
  int64_t integer_ = 0;
  double real_ = 0;
  double imaginary_ = 0;
};

std::ostream& operator<<(std::ostream& out, const Scalar& number);

}  // namespace at

namespace caffe2 {
using TypeMeta = at::TypeMeta;
}

#endif  // OPFORGE_COMPAT_TORCH_SCALAR_H_
