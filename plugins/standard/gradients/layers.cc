// The gradients of Einsum, of batch normalisation and of bilinear resizing.

#include <string>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/equation/equation.h"
#include "plugins/standard/gradients/shapes.h"

namespace opforge::standard {
namespace {

Value Einsum(const GradientContext& c, const std::vector<Value>& inputs, const Equation& equation) {
  return c.Op("Einsum", {inputs}, {{"equation", equation.Text()}});
}

// Returns those labels of `term` that `others` has too, each once, with any ellipsis first.
std::string Shared(const std::string& term, const std::string& others) {
  std::string shared;
  for (const char label : Equation::kEllipsis + term) {
    if (others.find(label) != std::string::npos && shared.find(label) == std::string::npos)
      shared += label;
  }
  return shared;
}

Value ForOperand(const GradientContext& c, const Equation& forward, int index) {
  const std::string& own = forward.inputs[index];
  std::vector<Value> known = {c.grad()};
  Equation backward = {{forward.output}, ""};
  if (c.num_inputs() == 2) {
    known.push_back(c.input(1 - index));
    backward.inputs.push_back(forward.inputs[1 - index]);
  }
  const std::string available = StrJoin(backward.inputs, "");
  const bool has_ellipsis = (own + available).find(Equation::kEllipsis) != std::string::npos;
  const std::string named = Shared(own, own + available);
  backward.output = Shared(own, available);
  if (!has_ellipsis && backward.output == named) {
    backward.output = own;
    return Einsum(c, known, backward);
  }
  // Ones in the operand's shape bring back the labels that only it has, and show how it broadcast.
  const Value ones = Einsum(c, {c.Op("OnesLike", {c.input(index)})}, {{own}, named});
  const Value spread =
      Einsum(c, {Einsum(c, known, backward), ones}, {{backward.output, named}, named});
  return Einsum(c, {Unbroadcast(c, spread, ones, spread)}, {{named}, own});
}

REGISTER_OP_GRADIENT("Einsum", [](GradientContext* c) {
  Equation equation;
  if (const Status status = equation.Read(*c); !status.ok()) throw Error(status);
  Gradients gradients(c->num_inputs());
  for (int i = 0; i < c->num_inputs(); ++i) gradients[i] = ForOperand(*c, equation, i);
  return gradients;
});

Value As(const GradientContext& c, DataType dtype, Value x) {
  return x.dtype() == dtype ? x : c.Op("Cast", {x}, {{"DstT", dtype}});
}

Gradients BatchNormGradient(GradientContext* c) {
  const auto format = c->attr<std::string>("data_format");
  const auto rank = static_cast<int64_t>(format.size()),
             axis = static_cast<int64_t>(format.find('C'));
  std::vector<int64_t> others, aligned(rank, 1);
  for (int64_t d = 0; d < rank; ++d) {
    if (d != axis) others.push_back(d);
  }
  aligned[axis] = -1;
  const auto sum = [&](Value x) { return c->Op("Sum", {x, Integers(*c, others)}); };
  const auto align = [&](Value vector) {
    return c->Op("Reshape", {vector, Integers(*c, aligned)});
  };
  const auto size = [&](Value x) {
    return As(*c, DT_FLOAT, c->Op("Size", {x}, {{"out_type", DT_INT64}}));
  };

  // Outputs 3 and 4 are the mean and the variance that x was normalised with.
  const Value dy = As(*c, DT_FLOAT, c->grad(0)), scale = c->input(1);
  const Value centred = As(*c, DT_FLOAT, c->input(0)) - align(c->output(3));
  const Value inverse = c->Op("Rsqrt", {c->output(4) + c->attr<float>("epsilon")});
  const Value for_offset = sum(dy), for_scale = sum(dy * centred) * inverse;
  const Value for_mean = c->grad(3) - for_offset * scale * inverse;
  const Value for_variance = c->grad(4) - 0.5 * for_scale * scale * inverse * inverse;
  Value for_x = dy * align(scale * inverse);
  if (!c->attr<bool>("is_training")) {
    return {As(*c, c->input_type(0), for_x), for_scale, for_offset, for_mean + c->grad(1),
            for_variance + c->grad(2)};
  }
  const float factor = c->attr<float>("exponential_avg_factor");
  const Value count = size(c->input(0)) / size(scale);
  const Value unbias = count / c->Op("Maximum", {count - 1, c->Scalar(1, DT_FLOAT)});
  for_x = for_x + align((for_mean + factor * c->grad(1)) / count) +
          centred * align(2 * (for_variance + factor * unbias * c->grad(2)) / count);
  if (factor == 1) return {As(*c, c->input_type(0), for_x), for_scale, for_offset, {}, {}};
  return {As(*c, c->input_type(0), for_x), for_scale, for_offset, (1 - factor) * c->grad(1),
          (1 - factor) * c->grad(2)};
}

REGISTER_OP_GRADIENT("FusedBatchNormV3", BatchNormGradient);

// Resizing along an axis is a product with a matrix, which resizing the identity gives.
Value ResizingMatrix(const GradientContext& c, int axis) {
  const Value zero = Integer(c, 0), one = Integer(c, 1);
  const Value from = c.Op("GatherV2", {ShapeOf(c, c.input(0)), Integer(c, axis), zero});
  const Value to = c.Op("GatherV2", {c.input(1), Integer(c, axis - 1), zero});
  const Value positions =
      c.Op("Reshape", {c.Op("Range", {zero, from, one}), Integers(c, {1, -1, 1})});
  const Value identity =
      c.Op("OneHot", {positions, from, c.Scalar(1, DT_FLOAT), c.Scalar(0, DT_FLOAT)});
  const Value resized =
      c.CompanionOp("ResizeBilinear", {identity, c.Op("Pack", {std::vector{to, one}})});
  return c.Op("Reshape", {resized, c.Op("Pack", {std::vector{to, from}})});
}

REGISTER_OP_GRADIENT("ResizeBilinear", [](GradientContext* c) -> Gradients {
  const Value narrowed = Einsum(*c, {c->grad(), ResizingMatrix(*c, 2)}, {{"nYXc", "Xx"}, "nYxc"});
  const Value gradient = Einsum(*c, {narrowed, ResizingMatrix(*c, 1)}, {{"nYxc", "Yy"}, "nyxc"});
  return {As(*c, c->input_type(0), gradient), {}};
});

}  // namespace
}  // namespace opforge::standard
