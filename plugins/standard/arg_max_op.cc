// ArgMax: where the largest element lies along an axis.

#include <algorithm>
#include <limits>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

using Ordered = Reals::With<bool>;

REGISTER_OP("ArgMax")
    .Input("input: T")
    .Input("dimension: Tidx")
    .Output("output: output_type")
    .Attr(Ordered::Attr("T"))
    .Attr("Tidx: {int16, int32, int64} = DT_INT32")
    .Attr("output_type: {int16, uint16, int32, int64} = DT_INT64")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle input;
      OPFORGE_RETURN_IF_ERROR(c->WithRankAtLeast(c->input(0), 1, &input));
      if (!c->RankKnown(input)) return OkStatus();
      if (c->input_tensor(1) == nullptr) {
        return SetOutputShape(c, c->UnknownShapeOfRank(c->Rank(input) - 1));
      }
      int64_t axis = 0;
      OPFORGE_RETURN_IF_ERROR(ReadAxis("dimension", *c->input_tensor(1), c->Rank(input), &axis));
      Dimensions kept = DimensionsOf(input);
      kept.erase(kept.begin() + axis);
      return SetOutputShape(c, c->MakeShape(kept));
    })
    .Doc(R"doc(
Gives the index of the largest element along an axis.

The first of equal elements wins, and NaN counts as -infinity.

dimension: The axis, which must not be empty.
)doc");

template <typename T>
int64_t IndexOfLargest(const T* x, int64_t count, int64_t stride) {
  using Limits = std::numeric_limits<Computed<T>>;
  Computed<T> largest = Limits::min();
  if constexpr (Limits::has_infinity) largest = -Limits::infinity();
  int64_t index = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (x[i * stride] > largest) largest = x[i * stride], index = i;
  }
  return index;
}

Status CheckIndicesFit(int64_t length, DataType dtype) {
  const int bits = 8 * DataTypeSize(dtype) - DataTypeIsSigned(dtype);
  if ((length - 1) >> bits == 0) return OkStatus();
  return errors::InvalidArgument("the axis has ", length, " elements, too many to index in ", dtype,
                                 ": set output_type to int64");
}

Status ArgMax(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("dimension", context->input(1), input.dims(), &axis));
  const int64_t length = input.dim_size(axis);
  if (length == 0) {
    return errors::InvalidArgument("axis ", axis, " of the shape ", input.shape(),
                                   " is empty, so it has no largest element");
  }
  OPFORGE_RETURN_IF_ERROR(CheckIndicesFit(length, context->output_type(0)));
  TensorShape shape = input.shape();
  shape.RemoveDim(axis);
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));

  const int64_t inner = Product(input.shape(), axis + 1, input.dims());
  for (int64_t first = 0; first < output->NumElements(); first += kMostWidened) {
    const int64_t count = std::min(kMostWidened, output->NumElements() - first);
    Tensor wide;
    OPFORGE_RETURN_IF_ERROR(context->allocate_temp(DT_INT64, {count}, &wide));
    int64* indices = wide.flat<int64>().data();
    context->ParallelFor(count, length, [&](int64_t begin, int64_t end) {
      Ordered::Visit(input.dtype(), [&](auto zero) {
        const auto* x = static_cast<const decltype(zero)*>(input.data());
        for (int64_t i = first + begin; i < first + end; ++i) {
          indices[i - first] =
              IndexOfLargest(x + i / inner * length * inner + i % inner, length, inner);
        }
      });
    });
    ConvertInto(context, wide, FlatSlice(*output, first, count));
  }
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("ArgMax", ArgMax);

}  // namespace
}  // namespace opforge::standard
