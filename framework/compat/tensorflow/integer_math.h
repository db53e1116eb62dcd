// Rounded division, logarithms and checked products of integers.

#ifndef OPFORGE_COMPAT_INTEGER_MATH_H_
#define OPFORGE_COMPAT_INTEGER_MATH_H_

#include <cstdint>
#include <numeric>

namespace tensorflow {

struct MathUtil {
  template <typename Integer>
  static constexpr Integer FloorOfRatio(Integer a, Integer b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  }
  template <typename Integer>
  static constexpr Integer CeilOfRatio(Integer a, Integer b) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
  }
  template <typename Integer>
  static constexpr Integer GCD(Integer a, Integer b) {
    return std::gcd(a, b);
  }
  template <typename Number>
  static constexpr Number IPow(Number base, int exponent) {
    Number power = 1;
    for (; exponent > 0; --exponent) power *= base;
    return power;
  }
};

// These logarithms return -1 for 0.
inline int Log2Floor64(uint64_t n) { return n == 0 ? -1 : 63 - __builtin_clzll(n); }
inline int Log2Ceiling64(uint64_t n) { return n == 0 ? -1 : Log2Floor64(n - 1) + 1; }
inline int Log2Floor(uint32_t n) { return Log2Floor64(n); }
inline int Log2Ceiling(uint32_t n) { return Log2Ceiling64(n); }
inline uint64_t NextPowerOfTwo64(uint64_t n) {
  return n < 2 ? 1 : uint64_t{2} << Log2Floor64(n - 1);
}
inline uint32_t NextPowerOfTwo(uint32_t n) { return static_cast<uint32_t>(NextPowerOfTwo64(n)); }

// -1 if a factor is negative or the product does not fit.
inline int64_t MultiplyWithoutOverflow(int64_t a, int64_t b) {
  int64_t product = 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? -1 : product;
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_INTEGER_MATH_H_
