// Uniform and normal numbers from a PhiloxRandom, as many at a time as one draw gives.

#ifndef OPFORGE_COMPAT_RANDOM_DISTRIBUTIONS_H_
#define OPFORGE_COMPAT_RANDOM_DISTRIBUTIONS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "opforge/compat/random.h"

namespace tensorflow::random {

// In [0, 1).
template <typename Generator, typename Real>
class UniformDistribution {
  static_assert(std::is_floating_point_v<Real>, "OpForge supports only float and double here");

 public:
  static constexpr int kResultElementCount = Generator::kResultElementCount * 4 / sizeof(Real);
  static constexpr int kElementCost = 3;
  static constexpr bool kVariableSamplesPerOutput = false;
  using ResultElementType = Real;
  using ResultType = std::array<Real, kResultElementCount>;

  ResultType operator()(Generator* generator) const {
    const auto bits = (*generator)();
    ResultType numbers;
    for (int i = 0; i < kResultElementCount; ++i) {
      if constexpr (std::is_same_v<Real, float>) {
        numbers[i] = Uint32ToFloat(bits[i]);
      } else {
        numbers[i] = Uint64ToDouble(bits[2 * i], bits[2 * i + 1]);
      }
    }
    return numbers;
  }
};

// With mean 0 and variance 1, by the Box-Muller transform.
template <typename Generator, typename Real>
class NormalDistribution : public UniformDistribution<Generator, Real> {
 public:
  static constexpr int kElementCost = 70;

  auto operator()(Generator* generator) const {
    auto numbers = UniformDistribution<Generator, Real>::operator()(generator);
    for (size_t i = 0; i < numbers.size(); i += 2) {
      const Real radius = std::sqrt(-2 * std::log(std::max<Real>(numbers[i], 1e-7)));
      const auto angle = static_cast<Real>(2 * M_PI * numbers[i + 1]);
      numbers[i] = radius * std::sin(angle);
      numbers[i + 1] = radius * std::cos(angle);
    }
    return numbers;
  }
};

}  // namespace tensorflow::random

#endif  // OPFORGE_COMPAT_RANDOM_DISTRIBUTIONS_H_
