// Half, BFloat16, the other element types of PyTorch, and SymInt.

#ifndef OPFORGE_COMPAT_TORCH_NUMBERS_H_
#define OPFORGE_COMPAT_TORCH_NUMBERS_H_

#include <complex>
#include <cstdint>
#include <limits>
#include <ostream>
#include <type_traits>

#include "opforge/base/float8.h"
#include "opforge/base/half.h"
#include "opforge/compat/torch/checks.h"

#ifdef __NVCC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace opforge::aten {
template <typename Cuda, typename Stored>
inline constexpr bool kIsCudaForm = (std::is_same_v<Cuda, __half> &&
                                     std::is_same_v<Stored, half>) ||
                                    (std::is_same_v<Cuda, __nv_bfloat16> &&
                                     std::is_same_v<Stored, bfloat16>);
}
#endif

namespace at {

// A float of 16 or 8 bits. Arithmetic on the SDK's narrow types returns float, while arithmetic on
// PyTorch's returns the narrow type. Sources rely on PyTorch's rule in calls such as std::max(a -
// b, scalar_t(0)).
template <typename Stored, typename Bits>
struct NarrowFloat {
  struct from_bits_t {};
  C10_HOST_DEVICE static constexpr from_bits_t from_bits() { return {}; }

  NarrowFloat() = default;
  C10_HOST_DEVICE constexpr NarrowFloat(Bits bits, from_bits_t) : x(bits) {}
  C10_HOST_DEVICE NarrowFloat(float value) : x(opforge::detail::BitCast<Bits>(Stored(value))) {}
  C10_HOST_DEVICE operator float() const {
    Stored stored;
    __builtin_memcpy(static_cast<void*>(&stored), &x, sizeof(x));
    return stored;
  }

#ifdef __NVCC__
  // These members convert to and from CUDA's own type of the same format.
  template <typename Cuda, typename = std::enable_if_t<opforge::aten::kIsCudaForm<Cuda, Stored>>>
  C10_HOST_DEVICE NarrowFloat(const Cuda& value) : x(reinterpret_cast<const Bits&>(value)) {}
  // As in PyTorch, only half converts implicitly. An implicit conversion of bfloat16 would make
  // CUDA's operators ambiguous.
  template <typename Cuda, std::enable_if_t<opforge::aten::kIsCudaForm<Cuda, Stored> &&
                                                std::is_same_v<Stored, opforge::half>,
                                            int> = 0>
  C10_HOST_DEVICE operator Cuda() const {
    return reinterpret_cast<const Cuda&>(x);
  }
  template <typename Cuda, std::enable_if_t<opforge::aten::kIsCudaForm<Cuda, Stored> &&
                                                !std::is_same_v<Stored, opforge::half>,
                                            long> = 0>
  C10_HOST_DEVICE explicit operator Cuda() const {
    return reinterpret_cast<const Cuda&>(x);
  }
#endif

  C10_HOST_DEVICE friend NarrowFloat operator-(NarrowFloat a) { return -static_cast<float>(a); }

  // Arithmetic with a float or a double returns that type. Arithmetic with an integer returns the
  // narrow type.
  template <typename T>
  using With = std::enable_if_t<std::is_arithmetic_v<T>,
                                std::conditional_t<std::is_integral_v<T>, NarrowFloat, T>>;

#define OPFORGE_DEFINE_OPERATOR(op)                                              \
  C10_HOST_DEVICE friend NarrowFloat operator op(NarrowFloat a, NarrowFloat b) { \
    return static_cast<float>(a) op static_cast<float>(b);                       \
  }                                                                              \
  template <typename T>                                                          \
  C10_HOST_DEVICE friend With<T> operator op(NarrowFloat a, T b) {               \
    return static_cast<float>(a) op b;                                           \
  }                                                                              \
  template <typename T>                                                          \
  C10_HOST_DEVICE friend With<T> operator op(T a, NarrowFloat b) {               \
    return a op static_cast<float>(b);                                           \
  }                                                                              \
  C10_HOST_DEVICE NarrowFloat& operator op##=(NarrowFloat other) { return *this = *this op other; }

  OPFORGE_DEFINE_OPERATOR(+)
  OPFORGE_DEFINE_OPERATOR(-)
  OPFORGE_DEFINE_OPERATOR(*)
  OPFORGE_DEFINE_OPERATOR(/)
#undef OPFORGE_DEFINE_OPERATOR

  friend std::ostream& operator<<(std::ostream& out, NarrowFloat a) {
    return out << static_cast<float>(a);
  }

  Bits x;
};

using Half = NarrowFloat<opforge::half, uint16_t>;
using BFloat16 = NarrowFloat<opforge::bfloat16, uint16_t>;
using Float8_e5m2 = NarrowFloat<opforge::float8_e5m2, uint8_t>;
using Float8_e4m3fn = NarrowFloat<opforge::float8_e4m3fn, uint8_t>;
using std::complex;

template <typename T>
inline constexpr bool is_reduced_floating_point_v = false;
template <typename Stored, typename Bits>
inline constexpr bool is_reduced_floating_point_v<NarrowFloat<Stored, Bits>> = true;

// The type in which an operation on T is computed.
template <typename T>
using opmath_type = std::conditional_t<is_reduced_floating_point_v<T>, float, T>;

// The type in which values of T are summed.
template <typename T, bool kIsCuda>
using acc_type = std::conditional_t<
    std::is_integral_v<T>, int64_t,
    std::conditional_t<std::is_same_v<T, float> && !kIsCuda, double, opmath_type<T>>>;

template <typename T>
C10_HOST_DEVICE bool _isnan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <typename T>
C10_HOST_DEVICE constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

// A size. It is never symbolic, since a Meta kernel is given the sizes of one call.
class SymInt {
 public:
  constexpr SymInt(int64_t value = 0) : value_(value) {}
  constexpr operator int64_t() const { return value_; }

  int64_t expect_int() const { return value_; }
  int64_t as_int_unchecked() const { return value_; }
  int64_t guard_int(const char* /*file*/, int64_t /*line*/) const { return value_; }
  optional<int64_t> maybe_as_int() const { return value_; }

 private:
  int64_t value_;
};

}  // namespace at

namespace opforge::aten {

// The limits of a 16-bit float that stores `kFraction` bits of its significand.
template <typename T, int kFraction>
struct NarrowLimits : std::numeric_limits<float> {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << kFraction;
  static constexpr int digits = kFraction + 1;
  static constexpr int digits10 = kFraction * 3 / 10;
  static constexpr int min_exponent = 2 - kBias;
  static constexpr int max_exponent = kBias + 1;

  static constexpr T min() { return Of(1 << kFraction); }
  static constexpr T max() { return Of(kInfinity - 1); }
  static constexpr T lowest() { return Of(0x8000 | (kInfinity - 1)); }
  static constexpr T epsilon() { return Of((kBias - kFraction) << kFraction); }
  static constexpr T infinity() { return Of(kInfinity); }
  static constexpr T quiet_NaN() { return Of(kInfinity | 1 << (kFraction - 1)); }
  static constexpr T denorm_min() { return Of(1); }

 private:
  static constexpr T Of(int bits) { return T(static_cast<uint16_t>(bits), T::from_bits()); }
};

}  // namespace opforge::aten

template <>
class std::numeric_limits<at::Half> : public opforge::aten::NarrowLimits<at::Half, 10> {};
template <>
class std::numeric_limits<at::BFloat16> : public opforge::aten::NarrowLimits<at::BFloat16, 7> {};

#endif  // OPFORGE_COMPAT_TORCH_NUMBERS_H_
