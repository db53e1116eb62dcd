// The arithmetic that several families of ops share.

#ifndef OPFORGE_PLUGINS_STANDARD_ARITHMETIC_H_
#define OPFORGE_PLUGINS_STANDARD_ARITHMETIC_H_

#include <cmath>

#include "opforge/op.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/walk.h"

namespace opforge::standard {

// The spec of the attr T of an op that takes all that these loops do: any type of number.
inline constexpr char kAnyNumber[] = "T: numbertype";

// Operand 0 becomes operand 1 plus, or minus, operand 2.
TileLoop AddLoop(DataType dtype);
TileLoop SubtractLoop(DataType dtype);

struct Plus {
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) + Wrapping(y));
  }
};

struct Times {
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) * Wrapping(y));
  }
};

// NaN if either is.
struct Larger {
  template <typename T>
  T operator()(T x, T y) const {
    return ((x < y) | std::isnan(y)) ? y : x;
  }
};

// NaN if either is.
struct Smaller {
  template <typename T>
  T operator()(T x, T y) const {
    return ((y < x) | std::isnan(y)) ? y : x;
  }
};

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_ARITHMETIC_H_
