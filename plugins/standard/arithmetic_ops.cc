// Arithmetic on two or more tensors.

#include <cmath>
#include <limits>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/complex_types.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

struct Add : Plus {
  using Types = Numbers;
  static constexpr double kCycles = 2;
};

OPFORGE_REGISTER_BINARY("Add", Add, "z: T").Doc("The same as AddV2.");
OPFORGE_REGISTER_BINARY("AddV2", Add, "z: T").Doc("Gives x + y, with broadcasting.");

struct Subtract {
  using Types = Numbers;
  static constexpr double kCycles = 2;
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) - Wrapping(y));
  }
};

OPFORGE_REGISTER_BINARY("Sub", Subtract, "z: T").Doc("Gives x - y, with broadcasting.");

struct Multiply : Times {
  using Types = Numbers;
  static constexpr double kCycles = 2;
};

OPFORGE_REGISTER_BINARY("Mul", Multiply, "z: T").Doc("Gives x * y, with broadcasting.");

[[noreturn]] void RefuseDivision(bool by_zero) {
  throw Error(errors::InvalidArgument(
      by_zero ? "integer division by zero"
              : "integer division overflows: the type's lowest value was divided by -1"));
}

struct Divide {
  using Types = Numbers;
  static constexpr double kCycles = 6;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      const bool overflows =
          std::is_signed_v<T> && x == std::numeric_limits<T>::min() && y == T(-1);
      if (y == 0 || overflows) RefuseDivision(y == 0);
    }
    return static_cast<T>(x / y);
  }
};

OPFORGE_REGISTER_BINARY("Div", Divide, "z: T").Doc(R"doc(
Gives x / y, with broadcasting.

Integers round towards zero. Dividing one by zero, or the lowest by -1, is an error.
)doc");
OPFORGE_REGISTER_BINARY("RealDiv", Divide, "z: T").Doc("The same as Div.");

struct Maximum : Larger {
  using Types = Reals;
  static constexpr double kCycles = 2;
};

OPFORGE_REGISTER_BINARY("Maximum", Maximum, "z: T")
    .Doc("Gives the larger of x and y, or NaN if either is, with broadcasting.");

struct Minimum : Smaller {
  using Types = Reals;
  static constexpr double kCycles = 2;
};

OPFORGE_REGISTER_BINARY("Minimum", Minimum, "z: T")
    .Doc("Gives the smaller of x and y, or NaN if either is, with broadcasting.");

REGISTER_OP("AddN")
    .Input("inputs: N * T[...]")
    .Output("sum: T[...]")
    .Attr("N: int >= 1")
    .Attr(kAnyNumber)
    .Doc("Adds tensors of one shape, from the first to the last.");

Status AddN(OpKernelContext* context) {
  const Tensor& first = context->input(0);
  if (context->num_inputs() == 1) {
    context->set_output(0, first);
    return OkStatus();
  }
  // Only the first two are read before the sum is written, so no later one may share its memory.
  std::vector<int> candidates;
  for (int candidate : {0, 1}) {
    bool shared = false;
    for (int i = 2; i < context->num_inputs(); ++i) {
      shared |= context->input(i).SharesBufferWith(context->input(candidate));
    }
    if (!shared) candidates.push_back(candidate);
  }
  Tensor* sum = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      context->forward_input_or_allocate_output(candidates, 0, first.shape(), &sum));
  for (int i = 1; i < context->num_inputs(); ++i) {
    MapElements(context, AddLoop(first.dtype()), {i == 1 ? &first : sum, &context->input(i)}, sum);
  }
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("AddN", AddN);

}  // namespace

TileLoop AddLoop(DataType dtype) { return LoopOf<Add>(dtype); }
TileLoop SubtractLoop(DataType dtype) { return LoopOf<Subtract>(dtype); }

}  // namespace opforge::standard
