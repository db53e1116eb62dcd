// Comparing elements, and choosing between them.

#include <cstring>
#include <string_view>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/complex_types.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

template <bool kOrEqual>
struct Below {
  using Types = Reals;
  static constexpr double kCycles = 2;
  template <typename T>
  bool operator()(T x, T y) const {
    return kOrEqual ? x <= y : x < y;
  }
};

template <bool kOrEqual>
struct Above : Below<kOrEqual> {
  template <typename T>
  bool operator()(T x, T y) const {
    return Below<kOrEqual>()(y, x);
  }
};

OPFORGE_REGISTER_BINARY("Less", Below<false>, "z: bool").Doc("Gives x < y, with broadcasting.");
OPFORGE_REGISTER_BINARY("LessEqual", Below<true>, "z: bool")
    .Doc("Gives x <= y, with broadcasting.");
OPFORGE_REGISTER_BINARY("Greater", Above<false>, "z: bool").Doc("Gives x > y, with broadcasting.");
OPFORGE_REGISTER_BINARY("GreaterEqual", Above<true>, "z: bool")
    .Doc("Gives x >= y, with broadcasting.");

template <bool kEqual>
struct Equality {
  using Types = Numbers::With<bool>;
  static constexpr double kCycles = 2;
  template <typename T>
  bool operator()(T x, T y) const {
    return (x == y) == kEqual;
  }
  bool operator()(OF_String x, OF_String y) const {
    return (*this)(std::string_view(x.data, x.size), std::string_view(y.data, y.size));
  }
};

template <bool kEqual>
class EqualityOp : public MapKernel {
 public:
  explicit EqualityOp(OpKernelConstruction* context)
      : MapKernel(context, context->input_type(0) == DT_STRING
                               ? TileLoop{&BinaryTile<Equality<kEqual>, OF_String>, 10}
                               : LoopOf<Equality<kEqual>>(context->input_type(0))) {
    OP_REQUIRES_OK(context, context->GetAttr("incompatible_shape_error", &strict_));
  }

  void Compute(OpKernelContext* context) override {
    if (TensorShape shape; strict_ || BroadcastInputShapes(context, &shape).ok()) {
      return MapKernel::Compute(context);
    }
    const bool result = !kEqual;
    OP_REQUIRES_OK(context, FillOutput(context, TensorShape(), &result));
  }

 private:
  bool strict_ = true;
};

Status EqualityShape(InferenceContext* c) {
  bool strict = true;
  OPFORGE_RETURN_IF_ERROR(c->GetAttr("incompatible_shape_error", &strict));
  if (strict) return shape_inference::BroadcastBinaryOpShapeFn(c);
  if (!shape_inference::BroadcastBinaryOpShapeFn(c).ok()) return SetOutputShape(c, c->Scalar());
  const bool surely_broadcast = (c->FullyDefined(c->input(0)) && c->FullyDefined(c->input(1))) ||
                                c->Rank(c->input(0)) == 0 || c->Rank(c->input(1)) == 0;
  return surely_broadcast ? OkStatus() : SetOutputShape(c, c->UnknownShape());
}

#define OPFORGE_REGISTER_EQUALITY(op, equal)                                                  \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), EqualityOp<equal>); \
  REGISTER_OP(op)                                                                             \
      .Input("x: T")                                                                          \
      .Input("y: T")                                                                          \
      .Output("z: bool")                                                                      \
      .Attr("T: {numbertype, bool, string}")                                                  \
      .Attr("incompatible_shape_error: bool = true")                                          \
      .SetShapeFn(EqualityShape)

OPFORGE_REGISTER_EQUALITY("Equal", true).Doc(R"doc(
Gives x == y, with broadcasting.

incompatible_shape_error: If false, shapes that do not broadcast give the scalar false.
)doc");

OPFORGE_REGISTER_EQUALITY("NotEqual", false).Doc(R"doc(
Gives x != y, with broadcasting.

incompatible_shape_error: If false, shapes that do not broadcast give the scalar true.
)doc");

REGISTER_OP("SelectV2")
    .Input("condition: bool")
    .Input("t: T")
    .Input("e: T")
    .Output("output: T")
    .Attr("T: type")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      OPFORGE_RETURN_IF_ERROR(BroadcastShapes(c, c->input(1), c->input(2), &shape));
      OPFORGE_RETURN_IF_ERROR(BroadcastShapes(c, c->input(0), shape, &shape));
      return SetOutputShape(c, shape);
    })
    .Doc("Gives t where the condition holds and e elsewhere, with broadcasting of all three.");

template <int64_t kBytes>
void SelectTile(const Tile& tile) {
  const Axis columns = tile.columns;
  for (int64_t row = 0; row < tile.rows.size; ++row) {
    char* output = tile.Row<char>(0, row);
    const char* condition = tile.Row<char>(1, row);
    const char* const choices[] = {tile.Row<char>(3, row), tile.Row<char>(2, row)};
    const int64_t steps[] = {columns.steps[3], columns.steps[2]};
    for (int64_t i = 0; i < columns.size; ++i) {
      // Indexing, as a branch on the data would often be mispredicted.
      const bool holds = condition[i * columns.steps[1]] != 0;
      std::memmove(output + i * kBytes, choices[holds] + i * steps[holds], kBytes);
    }
  }
}

Status Select(OpKernelContext* context) {
  TileLoop loop = {nullptr, 2};
  VisitElementBytes(ElementBytes(context->input(1)),
                    [&](auto bytes) { loop.run = &SelectTile<bytes()>; });
  OPFORGE_RETURN_IF_ERROR(MapInputs(context, loop));
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("SelectV2", Select);

}  // namespace
}  // namespace opforge::standard
