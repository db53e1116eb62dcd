// The gradients of reductions, and of the softmax family.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/gradients/shapes.h"

namespace opforge::standard {
namespace {

// The axes that the node reduces, in order, if they are known.
std::optional<std::vector<int64_t>> ReducedAxes(const GradientContext& c) {
  std::optional<std::vector<int64_t>> axes = KnownIntegers(c.input(1));
  if (!axes || c.input(0).shape().unknown_rank()) return std::nullopt;
  for (int64_t& axis : *axes) axis += axis < 0 ? c.input(0).shape().dims() : 0;
  std::sort(axes->begin(), axes->end());
  axes->erase(std::unique(axes->begin(), axes->end()), axes->end());
  return axes;
}

// Makes a tensor of the output's shape broadcast against the input.
Value Align(const GradientContext& c, Value reduced) {
  if (c.attr<bool>("keep_dims") || reduced.shape().dims() == 0) return reduced;
  const std::optional<std::vector<int64_t>> axes = ReducedAxes(c);
  if (!axes) {
    return ReshapeLike(c, reduced, c.Op("Sum", {c.input(0), c.input(1)}, {{"keep_dims", true}}));
  }
  int64_t leading = 0;  // Axes that broadcasting puts back by itself.
  for (int64_t axis : *axes) {
    if (axis == leading) {
      ++leading;
    } else {
      reduced = c.Op("ExpandDims", {reduced, Integer(c, axis - leading)});
    }
  }
  return reduced;
}

Gradients Spread(const GradientContext& c, Value gradient) {
  return {c.Op("BroadcastTo", {Align(c, gradient), ShapeOf(c, c.input(0))}), {}};
}

// How many elements went into each of the output's.
Value Count(const GradientContext& c) {
  const Value x = c.input(0);
  if (const std::optional<std::vector<int64_t>> axes = ReducedAxes(c)) {
    PartialTensorShape sizes = TensorShape();
    for (int64_t axis : *axes) sizes.AddDim(x.shape().dim_size(axis));
    if (sizes.IsFullyDefined()) {
      return c.Scalar(static_cast<double>(sizes.num_elements()), x.dtype());
    }
  }
  const auto size = [&](Value of, DataType dtype) {
    return c.Op("Cast", {c.Op("Size", {of}, {{"out_type", DT_INT64}})}, {{"DstT", dtype}});
  };
  if (c.output(0).shape().dims() == 0) return size(x, x.dtype());
  // In double, as a GPU has no kernel for dividing integers.
  const Value results = c.Op("Maximum", {size(c.output(0), DT_DOUBLE), c.Scalar(1, DT_DOUBLE)});
  return c.Op("Cast", {size(x, DT_DOUBLE) / results}, {{"DstT", x.dtype()}});
}

REGISTER_OP_GRADIENT("Sum", [](GradientContext* c) { return Spread(*c, c->grad()); });
REGISTER_OP_GRADIENT("Mean", [](GradientContext* c) { return Spread(*c, c->grad() / Count(*c)); });

// Elements that tie share the gradient equally.
Gradients ExtremeGradient(GradientContext* c) {
  const Value x = c->input(0);
  const Value is_extreme =
      c->Op("Cast", {c->Op("Equal", {x, Align(*c, c->output(0))})}, {{"DstT", x.dtype()}});
  const Value ties = c->CompanionOp("Sum", {is_extreme, c->input(1)});
  return {is_extreme * Align(*c, c->grad() / ties), {}};
}

REGISTER_OP_GRADIENT("Max", ExtremeGradient);
REGISTER_OP_GRADIENT("Min", ExtremeGradient);

// An element's slope is the product of the others, which a division gives once zeros are set aside.
REGISTER_OP_GRADIENT("Prod", [](GradientContext* c) -> Gradients {
  const Value x = c->input(0), zero = c->Scalar(0, x.dtype());
  const auto over_axes = [&](const char* op, Value values) {
    return c->Op(op, {values, c->input(1)}, {{"keep_dims", true}});
  };
  const Value is_zero = c->Op("Cast", {c->Op("Equal", {x, zero})}, {{"DstT", x.dtype()}});
  const Value nonzero = x + is_zero, other_zeros = over_axes("Sum", is_zero) - is_zero;
  const Value others = c->Op("SelectV2", {c->Op("Equal", {other_zeros, zero}),
                                          over_axes("Prod", nonzero) / nonzero, zero});
  return {others * Align(*c, c->grad()), {}};
});

REGISTER_OP_GRADIENT("Cumsum", [](GradientContext* c) -> Gradients {
  return {
      c->CompanionOp("Cumsum", {c->grad(), c->input(1)}, {{"reverse", !c->attr<bool>("reverse")}}),
      {}};
});

Value SumOfRows(const GradientContext& c, Value x) {
  return c.Op("Sum", {x, Integer(c, -1)}, {{"keep_dims", true}});
}

Value ThroughSoftmax(const GradientContext& c, Value softmax, Value gradient) {
  return softmax * (gradient - SumOfRows(c, gradient * softmax));
}

REGISTER_OP_GRADIENT("Softmax", [](GradientContext* c) {
  return ThroughSoftmax(*c, c->output(0), c->grad());
});
REGISTER_OP_GRADIENT("LogSoftmax", [](GradientContext* c) {
  return c->grad() - SumOfRows(*c, c->grad()) * c->Op("Exp", {c->output(0)});
});

Value LossGradientAsColumn(const GradientContext& c) {
  return c.Op("ExpandDims", {c.grad(0), Integer(c, 1)});
}

// The op's second output is the gradient of its first, so only a second derivative reaches that.
Value ForLogits(const GradientContext& c, Value logits, Value slope_of_loss) {
  const Value through_loss = slope_of_loss * LossGradientAsColumn(c);
  if (!c.has_grad(1)) return through_loss;
  return through_loss + ThroughSoftmax(c, c.Op("Softmax", {logits}), c.grad(1));
}

Gradients SparseCrossEntropyGradient(GradientContext* c) {
  return {ForLogits(*c, c->input(0), c->output(1)), {}};
}

// The op's second output is the loss's slope only where a row of labels adds up to 1.
Gradients DenseCrossEntropyGradient(GradientContext* c) {
  const Value features = c->input(0), labels = c->input(1);
  const Value shape = ShapeOf(*c, c->output(1));
  const Value logits = c->Op("BroadcastTo", {features, shape});
  const Value total = SumOfRows(*c, c->Op("BroadcastTo", {labels, shape}));
  const Value slope = c->output(1) * total + labels * (total - 1);
  Value for_labels = c->Op("LogSoftmax", {logits}) * -LossGradientAsColumn(*c);
  if (c->has_grad(1)) for_labels = for_labels - c->grad(1);
  return {Unbroadcast(*c, ForLogits(*c, logits, slope), features, labels),
          Unbroadcast(*c, for_labels, labels, features)};
}

REGISTER_OP_GRADIENT("SparseSoftmaxCrossEntropyWithLogits", SparseCrossEntropyGradient);
REGISTER_OP_GRADIENT("SoftmaxCrossEntropyWithLogits", DenseCrossEntropyGradient);

}  // namespace
}  // namespace opforge::standard
