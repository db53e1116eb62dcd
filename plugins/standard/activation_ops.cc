// Activation functions, each with the op that its gradient is made of.

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/elementwise.h"

namespace opforge::standard {
namespace {

struct Relu {
  using Types = Reals;
  static constexpr double kCycles = 2;
  template <typename T>
  T operator()(T x) const {
    return T() > x ? T() : x;
  }
};

OPFORGE_REGISTER_ELEMENTWISE("Relu", Relu)
    .Input("features: T")
    .Output("activations: T")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Replaces each negative element with zero.");

struct ReluGrad {
  using Types = Reals;
  static constexpr double kCycles = 2;
  template <typename T>
  T operator()(T gradient, T feature) const {
    return feature > T() ? gradient : T();
  }
};

OPFORGE_REGISTER_ELEMENTWISE("ReluGrad", ReluGrad)
    .Input("gradients: T[...]")
    .Input("features: T[...]")
    .Output("backprops: T[...]")
    .Doc(R"doc(
The gradient of Relu: `gradients` where `features` is positive, and zero elsewhere.

features: The input of Relu or, to the same effect, its output.
)doc");

struct Tanh {
  using Types = Floats;
  static constexpr double kCycles = 25;
  template <typename T>
  T operator()(T x) const {
    return math::tanh(x);
  }
};

OPFORGE_REGISTER_UNARY("Tanh", Tanh).Doc("Gives the hyperbolic tangent of x.");

struct TanhGrad {
  using Types = Floats;
  static constexpr double kCycles = 3;
  template <typename T>
  T operator()(T y, T dy) const {
    return dy * (1 - y * y);
  }
};

OPFORGE_REGISTER_ELEMENTWISE("TanhGrad", TanhGrad)
    .Input("y: T[...]")
    .Input("dy: T[...]")
    .Output("z: T[...]")
    .Doc("The gradient of Tanh, from its output y: dy * (1 - y * y).");

struct Sigmoid {
  using Types = Floats;
  static constexpr double kCycles = 20;
  template <typename T>
  T operator()(T x) const {
    return math::sigmoid(x);
  }
};

OPFORGE_REGISTER_UNARY("Sigmoid", Sigmoid).Doc("Gives 1 / (1 + exp(-x)).");

struct SigmoidGrad {
  using Types = Floats;
  static constexpr double kCycles = 3;
  template <typename T>
  T operator()(T y, T dy) const {
    return dy * y * (1 - y);
  }
};

OPFORGE_REGISTER_ELEMENTWISE("SigmoidGrad", SigmoidGrad)
    .Input("y: T[...]")
    .Input("dy: T[...]")
    .Output("z: T[...]")
    .Doc("The gradient of Sigmoid, from its output y: dy * y * (1 - y).");

}  // namespace
}  // namespace opforge::standard
