// The gradients of the ops in ../functions, each made of other standard ops.

#include "opforge/op.h"

namespace opforge::standard {
namespace {

constexpr double kTwoOverRootPi = 1.1283791670955126;

Value Number(const GradientContext& c, double number) { return c.Scalar(number, c.input_type(0)); }

Value IsAbove(const GradientContext& c, double bound) {
  return c.Op("Greater", {c.input(0), Number(c, bound)});
}
Value IsBelow(const GradientContext& c, double bound) {
  return c.Op("Less", {c.input(0), Number(c, bound)});
}

Value SlopeOfErf(const GradientContext& c) {
  return kTwoOverRootPi * c.Op("Exp", {-c.Op("Square", {c.input(0)})});
}

REGISTER_OP_GRADIENT("Relu6", [](GradientContext* c) {
  const Value is_inside = c->Op("LogicalAnd", {IsAbove(*c, 0), IsBelow(*c, 6)});
  return c->Op("SelectV2", {is_inside, c->grad(), Number(*c, 0)});
});
REGISTER_OP_GRADIENT("LeakyRelu", [](GradientContext* c) {
  return c->Op("SelectV2", {IsAbove(*c, 0), c->grad(), c->grad() * c->attr<float>("alpha")});
});
REGISTER_OP_GRADIENT("Elu", [](GradientContext* c) {
  return c->Op("SelectV2", {IsBelow(*c, 0), c->grad() * (c->output(0) + 1), c->grad()});
});
REGISTER_OP_GRADIENT("Selu", [](GradientContext* c) {
  return c->grad() * c->Op("SelectV2", {IsBelow(*c, 0), c->output(0) + 1.7580993408473768,
                                        Number(*c, 1.0507009873554805)});
});
REGISTER_OP_GRADIENT("Softplus", [](GradientContext* c) {
  return c->grad() * c->Op("Sigmoid", {c->input(0)});
});
REGISTER_OP_GRADIENT("Softsign", [](GradientContext* c) {
  return c->grad() / c->Op("Square", {1 + c->Op("Abs", {c->input(0)})});
});

REGISTER_OP_GRADIENT("Abs", [](GradientContext* c) {
  const Value otherwise = c->Op("SelectV2", {IsBelow(*c, 0), -c->grad(), Number(*c, 0)});
  return c->Op("SelectV2", {IsAbove(*c, 0), c->grad(), otherwise});
});
REGISTER_OP_GRADIENT("Reciprocal", [](GradientContext* c) {
  return -c->grad() * c->Op("Square", {c->output(0)});
});
REGISTER_OP_GRADIENT("Rsqrt", [](GradientContext* c) {
  return c->grad() * (-0.5 * c->output(0)) * c->Op("Square", {c->output(0)});
});
REGISTER_OP_GRADIENT("Sin",
                     [](GradientContext* c) { return c->grad() * c->Op("Cos", {c->input(0)}); });
REGISTER_OP_GRADIENT("Cos",
                     [](GradientContext* c) { return -c->grad() * c->Op("Sin", {c->input(0)}); });
REGISTER_OP_GRADIENT("Erf", [](GradientContext* c) { return c->grad() * SlopeOfErf(*c); });
REGISTER_OP_GRADIENT("Erfc", [](GradientContext* c) { return -c->grad() * SlopeOfErf(*c); });

}  // namespace
}  // namespace opforge::standard
