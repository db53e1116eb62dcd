// Mathematical functions of each element.

#include <cmath>

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/complex_types.h"
#include "plugins/standard/elementwise.h"

namespace opforge::standard {
namespace {

struct Negate {
  using Types = SignedNumbers;
  static constexpr double kCycles = 2;
  template <typename T>
  T operator()(T x) const {
    return static_cast<T>(-Wrapping(x));
  }
};

OPFORGE_REGISTER_UNARY("Neg", Negate).Doc("Gives -x.");

struct Square {
  using Types = Numbers;
  static constexpr double kCycles = 2;
  template <typename T>
  T operator()(T x) const {
    return static_cast<T>(Wrapping(x) * Wrapping(x));
  }
};

OPFORGE_REGISTER_UNARY("Square", Square).Doc("Gives x * x.");

struct SquareRoot {
  using Types = Floats;
  static constexpr double kCycles = 8;
  template <typename T>
  T operator()(T x) const {
    return math::sqrt(x);
  }
};

OPFORGE_REGISTER_UNARY("Sqrt", SquareRoot).Doc("Gives the square root of x.");

struct Exp {
  using Types = Floats;
  static constexpr double kCycles = 15;
  template <typename T>
  T operator()(T x) const {
    return math::exp(x);
  }
};

OPFORGE_REGISTER_UNARY("Exp", Exp).Doc("Gives e to the power of x.");

struct Log {
  using Types = Floats;
  static constexpr double kCycles = 25;
  template <typename T>
  T operator()(T x) const {
    return math::log(x);
  }
};

OPFORGE_REGISTER_UNARY("Log", Log).Doc("Gives the natural logarithm of x.");

}  // namespace
}  // namespace opforge::standard
