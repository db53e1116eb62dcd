// The gradients of matrix products, biases, convolutions and pools, and of their gradient ops.

#include "opforge/op.h"
#include "plugins/standard/gradients/real_only.h"
#include "plugins/standard/gradients/shapes.h"

namespace opforge::standard {
namespace {

Gradients MatMulGradient(GradientContext* c) {
  const auto product = [&](Value x, bool transpose_x, Value y, bool transpose_y) {
    return c->Op("MatMul", {x, y}, {{"transpose_a", transpose_x}, {"transpose_b", transpose_y}});
  };
  const Value a = c->input(0), b = c->input(1), grad = c->grad();
  const bool turn_a = c->attr<bool>("transpose_a"), turn_b = c->attr<bool>("transpose_b");
  return {turn_a ? product(b, turn_b, grad, true) : product(grad, false, b, !turn_b),
          turn_b ? product(grad, true, a, turn_a) : product(a, !turn_a, grad, false)};
}

REGISTER_OP_GRADIENT("MatMul", RealOnly(MatMulGradient));

REGISTER_OP_GRADIENT("BatchMatMulV2", [](GradientContext* c) -> Gradients {
  const auto product = [&](Value a, bool turn_a, Value b, bool turn_b) {
    return c->Op("BatchMatMulV2", {a, b}, {{"adj_x", turn_a}, {"adj_y", turn_b}});
  };
  const Value x = c->input(0), y = c->input(1), grad = c->grad();
  const bool turn_x = c->attr<bool>("adj_x"), turn_y = c->attr<bool>("adj_y");
  const Value for_x = turn_x ? product(y, turn_y, grad, true) : product(grad, false, y, !turn_y);
  const Value for_y = turn_y ? product(grad, true, x, turn_x) : product(x, !turn_x, grad, false);
  return {Unbroadcast(*c, for_x, x, for_x), Unbroadcast(*c, for_y, y, for_y)};
});

REGISTER_OP_GRADIENT("BiasAdd", [](GradientContext* c) -> Gradients {
  return {c->grad(), c->CompanionOp("BiasAddGrad", {c->grad()})};
});
REGISTER_OP_GRADIENT("BiasAddGrad", [](GradientContext* c) {
  return c->CompanionOp("BiasAdd", {c->Op("ZerosLike", {c->input(0)}), c->grad()});
});

// A convolution and its two gradient ops are the three ways to leave out one of input, filter and
// output, so the gradients of each are the other two.
Value ForInput(const GradientContext& c, Value input, Value filter, Value output) {
  return c.CompanionOp("Conv2DBackpropInput", {ShapeOf(c, input), filter, output});
}
Value ForFilter(const GradientContext& c, Value input, Value filter, Value output) {
  return c.CompanionOp("Conv2DBackpropFilter", {input, ShapeOf(c, filter), output});
}

REGISTER_OP_GRADIENT("Conv2D", [](GradientContext* c) -> Gradients {
  const Value input = c->input(0), filter = c->input(1);
  return {ForInput(*c, input, filter, c->grad()), ForFilter(*c, input, filter, c->grad())};
});
REGISTER_OP_GRADIENT("Conv2DBackpropInput", [](GradientContext* c) -> Gradients {
  const Value filter = c->input(1), output = c->input(2);
  return {
      {}, ForFilter(*c, c->grad(), filter, output), c->CompanionOp("Conv2D", {c->grad(), filter})};
});
REGISTER_OP_GRADIENT("Conv2DBackpropFilter", [](GradientContext* c) -> Gradients {
  const Value input = c->input(0), output = c->input(2);
  return {ForInput(*c, input, c->grad(), output), {}, c->CompanionOp("Conv2D", {input, c->grad()})};
});

// It is a convolution with a group for each input channel.
REGISTER_OP_GRADIENT("DepthwiseConv2dNative", [](GradientContext* c) -> Gradients {
  const Value input = c->input(0), filter = c->input(1);
  const Value window = c->Op("Slice", {ShapeOf(*c, filter), Integers(*c, {0}), Integers(*c, {2})});
  const Value shape =
      c->Op("ConcatV2", {std::vector{window, Integers(*c, {1, -1})}, Integer(*c, 0)});
  const Value grouped = c->Op("Reshape", {filter, shape});
  return {ForInput(*c, input, grouped, c->grad()),
          ReshapeLike(*c, ForFilter(*c, input, grouped, c->grad()), filter)};
});

REGISTER_OP_GRADIENT("MaxPool", GradientOp("MaxPoolGrad", "input, output, grad(output)"));
REGISTER_OP_GRADIENT("MaxPoolGrad", GradientOp("MaxPoolGradGrad",
                                               "orig_input, orig_output, grad(output)", "grad"));
REGISTER_OP_GRADIENT("MaxPoolGradGrad",
                     GradientOp("MaxPoolGrad", "orig_input, orig_output, grad(output)", "grad"));

REGISTER_OP_GRADIENT("AvgPool", [](GradientContext* c) {
  return c->CompanionOp("AvgPoolGrad", {ShapeOf(*c, c->input(0)), c->grad()});
});
REGISTER_OP_GRADIENT("AvgPoolGrad", GradientOp("AvgPool", "grad(output)"));

}  // namespace
}  // namespace opforge::standard
