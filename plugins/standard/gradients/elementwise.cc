// The gradients of the ops that work element by element.

#include "opforge/op.h"
#include "plugins/standard/gradients/real_only.h"
#include "plugins/standard/gradients/shapes.h"

namespace opforge::standard {
namespace {

// Takes gradients with the shape of the output.
Gradients ForOperands(const GradientContext& c, Value for_x, Value for_y) {
  const Value x = c.input(0), y = c.input(1);
  return {Unbroadcast(c, for_x, x, y), Unbroadcast(c, for_y, y, x)};
}

Gradients AddGradient(GradientContext* c) { return ForOperands(*c, c->grad(), c->grad()); }

Gradients DivideGradient(GradientContext* c) {
  const Value for_x = c->grad() / c->input(1);
  return ForOperands(*c, for_x, -(for_x * c->output(0)));
}

REGISTER_OP_GRADIENT("Add", AddGradient);
REGISTER_OP_GRADIENT("AddV2", AddGradient);
REGISTER_OP_GRADIENT("Sub",
                     [](GradientContext* c) { return ForOperands(*c, c->grad(), -c->grad()); });
REGISTER_OP_GRADIENT("Mul", RealOnly([](GradientContext* c) {
                       return ForOperands(*c, c->grad() * c->input(1), c->grad() * c->input(0));
                     }));
REGISTER_OP_GRADIENT("Div", RealOnly(DivideGradient));
REGISTER_OP_GRADIENT("RealDiv", RealOnly(DivideGradient));
REGISTER_OP_GRADIENT("AddN",
                     [](GradientContext* c) { return Gradients(c->num_inputs(), c->grad()); });

REGISTER_OP_GRADIENT("SquaredDifference", [](GradientContext* c) {
  const Value for_x = 2 * c->grad() * (c->input(0) - c->input(1));
  return ForOperands(*c, for_x, -for_x);
});
REGISTER_OP_GRADIENT("DivNoNan", [](GradientContext* c) {
  const Value for_x = c->Op("DivNoNan", {c->grad(), c->input(1)});
  return ForOperands(*c, for_x, -(for_x * c->output(0)));
});
// The slope by x is 0 where y is 0, and that by y is 0 where x is not positive.
REGISTER_OP_GRADIENT("Pow", [](GradientContext* c) {
  const Value x = c->input(0), y = c->input(1);
  const Value zero = c->Scalar(0, x.dtype()), one = c->Scalar(1, x.dtype());
  const Value lowered = c->Op("SelectV2", {c->Op("Equal", {y, zero}), one, y - 1});
  const Value positive = c->Op("SelectV2", {c->Op("Greater", {x, zero}), x, one});
  return ForOperands(*c, c->grad() * y * c->Op("Pow", {x, lowered}),
                     c->grad() * c->output(0) * c->Op("Log", {positive}));
});

// The gradient where `condition` holds and zero elsewhere, and the other way round.
Gradients Split(const GradientContext& c, Value condition) {
  const Value zero = c.Scalar(0, c.grad().dtype());
  return {c.Op("SelectV2", {condition, c.grad(), zero}),
          c.Op("SelectV2", {condition, zero, c.grad()})};
}

// A tie goes to x.
auto ExtremeGradient(const char* x_wins) {
  return [x_wins](GradientContext* c) {
    const Gradients parts = Split(*c, c->Op(x_wins, {c->input(0), c->input(1)}));
    return ForOperands(*c, parts[0], parts[1]);
  };
}

REGISTER_OP_GRADIENT("Maximum", ExtremeGradient("GreaterEqual"));
REGISTER_OP_GRADIENT("Minimum", ExtremeGradient("LessEqual"));
REGISTER_OP_GRADIENT("SelectV2", [](GradientContext* c) -> Gradients {
  const Gradients parts = Split(*c, c->input(0));
  return {{},
          Unbroadcast(*c, parts[0], c->input(1), c->output(0)),
          Unbroadcast(*c, parts[1], c->input(2), c->output(0))};
});

REGISTER_OP_GRADIENT("Identity", [](GradientContext* c) { return c->grad(); });
REGISTER_OP_GRADIENT("EnsureShape", [](GradientContext* c) { return c->grad(); });
REGISTER_OP_GRADIENT("IdentityN", [](GradientContext* c) {
  Gradients gradients(c->num_inputs());
  for (int i = 0; i < c->num_inputs(); ++i) gradients[i] = c->has_grad(i) ? c->grad(i) : Value();
  return gradients;
});
REGISTER_OP_GRADIENT("Cast", [](GradientContext* c) {
  return c->Op("Cast", {c->grad()}, {{"DstT", c->input_type(0)}});
});
REGISTER_OP_GRADIENT("Neg", [](GradientContext* c) { return -c->grad(); });
REGISTER_OP_GRADIENT("Square",
                     RealOnly([](GradientContext* c) { return c->grad() * (2 * c->input(0)); }));
REGISTER_OP_GRADIENT("Sqrt",
                     RealOnly([](GradientContext* c) { return c->grad() / (2 * c->output(0)); }));
REGISTER_OP_GRADIENT("Exp", RealOnly([](GradientContext* c) { return c->grad() * c->output(0); }));
REGISTER_OP_GRADIENT("Log", RealOnly([](GradientContext* c) { return c->grad() / c->input(0); }));

// These read the output, not the input, so that the forward pass may overwrite that.
REGISTER_OP_GRADIENT("Relu", GradientOp("ReluGrad", "grad(activations), activations"));
REGISTER_OP_GRADIENT("Tanh", GradientOp("TanhGrad", "y, grad(y)"));
REGISTER_OP_GRADIENT("Sigmoid", GradientOp("SigmoidGrad", "y, grad(y)"));

REGISTER_OP_GRADIENT("ReluGrad", GradientOp("ReluGrad", "grad(backprops), features", "gradients"));
REGISTER_OP_GRADIENT("TanhGrad", [](GradientContext* c) -> Gradients {
  const Value y = c->input(0), dy = c->input(1);
  return {c->grad() * dy * (-2 * y), c->Op("TanhGrad", {y, c->grad()})};
});
REGISTER_OP_GRADIENT("SigmoidGrad", [](GradientContext* c) -> Gradients {
  const Value y = c->input(0), dy = c->input(1);
  return {c->grad() * dy * (1 - 2 * y), c->Op("SigmoidGrad", {y, c->grad()})};
});

}  // namespace
}  // namespace opforge::standard
