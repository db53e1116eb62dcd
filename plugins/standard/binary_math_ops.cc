// Functions of two tensors other than plain arithmetic. They broadcast, which a function that is
// given to REGISTER_FUNCTION cannot.

#include <cmath>
#include <limits>

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/elementwise.h"

namespace opforge::standard {
namespace {

struct SquaredDifference {
  using Types = Floats::With<int32, int64>;
  static constexpr double kCycles = 3;
  template <typename T>
  T operator()(T x, T y) const {
    const auto difference = Wrapping(x) - Wrapping(y);
    return static_cast<T>(difference * difference);
  }
};

OPFORGE_REGISTER_BINARY("SquaredDifference", SquaredDifference, "z: T")
    .Doc("Gives (x - y) * (x - y), with broadcasting.");

// It is a call, as the function is long, and the loops of each type and stride would repeat it.
struct Power {
  using Types = Floats;
  static constexpr double kCycles = 200;
  template <typename T>
  T operator()(T x, T y) const {
    return std::pow(x, y);
  }
};

OPFORGE_REGISTER_BINARY("Pow", Power, "z: T").Doc("Gives x to the power of y, with broadcasting.");

struct DivideOrZero {
  using Types = Floats;
  static constexpr double kCycles = 6;
  template <typename T>
  T operator()(T x, T y) const {
    return math::where(y == 0, T(), x / y);
  }
};

OPFORGE_REGISTER_BINARY("DivNoNan", DivideOrZero, "z: T")
    .Doc("Gives x / y, or 0 where y is 0, with broadcasting.");

struct FloorModulo {
  using Types = TypeSet<int32, int64>;
  static constexpr double kCycles = 20;
  template <typename T>
  T operator()(T x, T y) const {
    if (y == 0) throw Error(errors::InvalidArgument("integer division by zero"));
    const T rest = y == -1 ? 0 : x % y;
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  }
};

OPFORGE_REGISTER_BINARY("FloorMod", FloorModulo, "z: T")
    .Doc("Gives the remainder of FloorDiv, which has the sign of y, with broadcasting.");

struct FloorDivide {
  using Types = WideFloats::With<int32, int64>;
  static constexpr double kCycles = 20;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      const bool is_exact = FloorModulo()(x, y) == 0;
      if (x == std::numeric_limits<T>::min() && y == -1) {
        throw Error(errors::InvalidArgument(
            "integer division overflows: the type's lowest value was divided by -1"));
      }
      return x / y - (!is_exact && (x < 0) != (y < 0) ? 1 : 0);
    } else {
      return math::floor(x / y);
    }
  }
};

OPFORGE_REGISTER_BINARY("FloorDiv", FloorDivide, "z: T")
    .Doc("Gives x / y, rounded down to a whole number, with broadcasting.");

struct Logical {
  using Types = TypeSet<bool>;
  static constexpr double kCycles = 2;
};
struct And : Logical {
  bool operator()(bool x, bool y) const { return x && y; }
};
struct Or : Logical {
  bool operator()(bool x, bool y) const { return x || y; }
};
struct Not : Logical {
  bool operator()(bool x) const { return !x; }
};

#define OPFORGE_REGISTER_LOGICAL(op, Function)                            \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), \
                          ElementwiseOp<Function>);                       \
  REGISTER_OP(op).Input("x: bool")

OPFORGE_REGISTER_LOGICAL("LogicalAnd", And)
    .Input("y: bool")
    .Output("z: bool")
    .SetShapeFn(shape_inference::BroadcastBinaryOpShapeFn)
    .Doc("Gives whether both x and y hold, with broadcasting.");

OPFORGE_REGISTER_LOGICAL("LogicalOr", Or)
    .Input("y: bool")
    .Output("z: bool")
    .SetShapeFn(shape_inference::BroadcastBinaryOpShapeFn)
    .Doc("Gives whether x or y holds, with broadcasting.");

OPFORGE_REGISTER_LOGICAL("LogicalNot", Not)
    .Output("y: bool")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Gives whether x does not hold.");

}  // namespace
}  // namespace opforge::standard
