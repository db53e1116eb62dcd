// The gradients of the ops that move elements about.

#include "opforge/op.h"
#include "plugins/standard/gradients/shapes.h"

namespace opforge::standard {
namespace {

// For an op whose other inputs are integers.
Gradients ForFirstInput(const GradientContext& c, Value gradient) {
  Gradients gradients(c.num_inputs());
  gradients[0] = gradient;
  return gradients;
}

Gradients ReshapeGradient(GradientContext* c) {
  return ForFirstInput(*c, ReshapeLike(*c, c->grad(), c->input(0)));
}

REGISTER_OP_GRADIENT("Reshape", ReshapeGradient);
REGISTER_OP_GRADIENT("ExpandDims", ReshapeGradient);
REGISTER_OP_GRADIENT("Squeeze", ReshapeGradient);

REGISTER_OP_GRADIENT("BroadcastTo", [](GradientContext* c) {
  return ForFirstInput(*c, Unbroadcast(*c, c->grad(), c->input(0), c->output(0)));
});
REGISTER_OP_GRADIENT("Fill", [](GradientContext* c) -> Gradients {
  return {{}, Unbroadcast(*c, c->grad(), c->input(1), c->output(0))};
});

Value InverseOf(const GradientContext& c, Value permutation) {
  const std::optional<std::vector<int64_t>> axes = KnownIntegers(permutation);
  if (!axes) return c.Op("InvertPermutation", {permutation});
  const auto rank = static_cast<int64_t>(axes->size());
  std::vector<int64_t> inverse(rank);
  for (int64_t i = 0; i < rank; ++i) inverse.at(((*axes)[i] + rank) % rank) = i;
  return Integers(c, inverse);
}

REGISTER_OP_GRADIENT("Transpose", [](GradientContext* c) {
  return ForFirstInput(*c, c->Op("Transpose", {c->grad(), InverseOf(*c, c->input(1))}));
});

REGISTER_OP_GRADIENT("ConcatV2", [](GradientContext* c) {
  const int count = c->num_inputs() - 1;
  std::vector<Value> shapes(count);
  for (int i = 0; i < count; ++i) shapes[i] = ShapeOf(*c, c->input(i));
  Value axis = AsInt32(*c, c->input(count));
  if (axis.shape().dims() != 0) axis = c->Op("Reshape", {axis, Integers(*c, {})});
  const Values offsets = c->Op("ConcatOffset", {axis, shapes});
  Gradients gradients(c->num_inputs());
  for (int i = 0; i < count; ++i) gradients[i] = c->Op("Slice", {c->grad(), offsets[i], shapes[i]});
  return gradients;
});

REGISTER_OP_GRADIENT("Pack", [](GradientContext* c) {
  return c->CompanionOp("Unpack", {c->grad()}, {{"num", c->num_inputs()}});
});
REGISTER_OP_GRADIENT("Unpack", GradientOp("Pack", "grad(output)"));

REGISTER_OP_GRADIENT("StridedSlice", [](GradientContext* c) {
  const Value begin = c->input(1), end = c->input(2), strides = c->input(3);
  const Value shape = begin.dtype() == DT_INT32
                          ? ShapeOf(*c, c->input(0))
                          : c->Op("Shape", {c->input(0)}, {{"out_type", begin.dtype()}});
  return ForFirstInput(*c,
                       c->CompanionOp("StridedSliceGrad", {shape, begin, end, strides, c->grad()}));
});
REGISTER_OP_GRADIENT("StridedSliceGrad",
                     GradientOp("StridedSlice", "grad(output), begin, end, strides"));

REGISTER_OP_GRADIENT("Slice", [](GradientContext* c) {
  const Value before = AsInt32(*c, c->input(1));
  const Value after = ShapeOf(*c, c->input(0)) - ShapeOf(*c, c->output(0)) - before;
  const Value paddings = c->Op("Pack", {std::vector{before, after}}, {{"axis", 1}});
  return ForFirstInput(*c, c->Op("Pad", {c->grad(), paddings}));
});

Value Inside(const GradientContext& c) {
  const Value before = c.Op("GatherV2", {AsInt32(c, c.input(1)), Integer(c, 0), Integer(c, 1)});
  return c.Op("Slice", {c.grad(), before, ShapeOf(c, c.input(0))});
}

REGISTER_OP_GRADIENT("Pad", [](GradientContext* c) { return ForFirstInput(*c, Inside(*c)); });
REGISTER_OP_GRADIENT("PadV2", [](GradientContext* c) -> Gradients {
  const Value inside = Inside(*c), outside = c->grad() - c->Op("Pad", {inside, c->input(1)});
  return {inside, {}, Unbroadcast(*c, outside, c->input(2), outside)};
});

// For an op whose outputs are copies of elements of its first input. The same op, on the elements'
// positions, says where each gradient belongs.
Gradients ByPositions(GradientContext* c) {
  const Value x = c->input(0), size = c->Op("Size", {x});
  const Value positions =
      ReshapeLike(*c, c->Op("Range", {Integer(*c, 0), size, Integer(*c, 1)}), x);
  const Value sources =
      c->num_inputs() == 2
          ? c->CompanionOp(c->type_string(), {positions, c->input(1)})
          : c->CompanionOp(c->type_string(), {positions, c->input(1), c->input(2)});
  return ForFirstInput(*c,
                       ReshapeLike(*c, c->Op("UnsortedSegmentSum", {c->grad(), sources, size}), x));
}

REGISTER_OP_GRADIENT("MirrorPad", ByPositions);
REGISTER_OP_GRADIENT("Tile", ByPositions);
REGISTER_OP_GRADIENT("ResizeNearestNeighbor", ByPositions);

REGISTER_OP_GRADIENT("SpaceToBatchND", [](GradientContext* c) {
  return ForFirstInput(*c, c->Op("BatchToSpaceND", {c->grad(), c->input(1), c->input(2)}));
});
REGISTER_OP_GRADIENT("BatchToSpaceND", [](GradientContext* c) {
  return ForFirstInput(*c, c->Op("SpaceToBatchND", {c->grad(), c->input(1), c->input(2)}));
});
REGISTER_OP_GRADIENT("MatrixBandPart", [](GradientContext* c) {
  return ForFirstInput(*c, c->Op("MatrixBandPart", {c->grad(), c->input(1), c->input(2)}));
});

REGISTER_OP_GRADIENT("OneHot", [](GradientContext* c) -> Gradients {
  const Value grad = c->grad(), one = c->Scalar(1, grad.dtype()), zero = c->Scalar(0, grad.dtype());
  const Value hot = grad * c->CompanionOp("OneHot", {c->input(0), c->input(1), one, zero});
  return {{}, {}, Unbroadcast(*c, hot, one, grad), Unbroadcast(*c, grad - hot, one, grad)};
});

Value JoinGradients(const GradientContext& c, Value axis) {
  std::vector<Value> parts(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) parts[i] = c.grad(i);
  return parts.size() == 1 ? parts[0] : c.Op("ConcatV2", {parts, axis});
}

REGISTER_OP_GRADIENT("Split", [](GradientContext* c) -> Gradients {
  return {{}, JoinGradients(*c, c->input(0))};
});
REGISTER_OP_GRADIENT("SplitV", [](GradientContext* c) {
  return ForFirstInput(*c, JoinGradients(*c, c->input(2)));
});

REGISTER_OP_GRADIENT("GatherV2", [](GradientContext* c) {
  const Value params = c->input(0), indices = c->input(1), axis = c->input(2);
  const Value zero = Integer(*c, 0);
  if (KnownIntegers(axis) == std::vector<int64_t>{0} && c->attr<int64>("batch_dims") == 0) {
    const int64_t known = params.shape().unknown_rank() ? -1 : params.shape().dim_size(0);
    const Value rows = known >= 0 && known <= INT32_MAX
                           ? Integer(*c, known)
                           : c->Op("GatherV2", {ShapeOf(*c, params), zero, zero});
    return ForFirstInput(*c, c->Op("UnsortedSegmentSum", {c->grad(), indices, rows}));
  }
  return ByPositions(c);
});

// A row with a negative id was dropped, so it is sent to a row of zeros that is put first.
REGISTER_OP_GRADIENT("UnsortedSegmentSum", [](GradientContext* c) {
  const Value ids = c->input(1), zero = Integer(*c, 0);
  const Value zeros = c->Op("Sum", {c->Op("ZerosLike", {c->grad()}), zero}, {{"keep_dims", true}});
  const Value rows = c->Op("ConcatV2", {std::vector{zeros, c->grad()}, zero});
  const Value shifted = c->Op("Maximum", {ids, c->Scalar(-1, ids.dtype())}) + 1;
  return ForFirstInput(*c, c->Op("GatherV2", {rows, shifted, zero}));
});

}  // namespace
}  // namespace opforge::standard
