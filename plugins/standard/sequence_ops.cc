// The ops from which a model makes its masks and positions: Cumsum, MatrixBandPart and OneHot.

#include <algorithm>
#include <cstring>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

REGISTER_OP("Cumsum")
    .Input("x: T[...]")
    .Input("axis: Tidx[]")
    .Output("out: T[...]")
    .Attr("exclusive: bool = false")
    .Attr("reverse: bool = false")
    .Attr(Floats::With<int32, int64>::Attr("T"))
    .Attr("Tidx: {int32, int64} = DT_INT32")
    .Doc(R"doc(
Gives the running sums along an axis.

exclusive: Whether each sum leaves out its own element.
reverse: Whether the sums run from the end.
)doc");

// Sums along the middle axis of [outer, length, inner].
template <typename T>
void RunningSums(OpKernelContext* context, const Tensor& x, int64_t axis, bool is_exclusive,
                 bool is_reversed, Tensor* sums) {
  const int64_t length = x.dim_size(axis), inner = Product(x.shape(), axis + 1, x.dims());
  const int64_t step = is_reversed ? -inner : inner, lag = is_exclusive ? step : 0;
  const T* from = x.flat<T>().data();
  T* to = sums->flat<T>().data();
  context->ParallelFor(Product(x.shape(), 0, axis), length * inner,
                       [=](int64_t begin, int64_t end) {
                         for (int64_t outer = begin; outer < end; ++outer) {
                           int64_t row = (outer * length + (is_reversed ? length - 1 : 0)) * inner;
                           for (int64_t i = row; i < row + inner; ++i)
                             to[i] = is_exclusive ? T() : from[i];
                           for (int64_t done = 1; done < length; ++done) {
                             row += step;
                             for (int64_t i = row; i < row + inner; ++i)
                               to[i] = Plus()(to[i - step], from[i - lag]);
                           }
                         }
                       });
}

Status Cumsum(OpKernelContext* context) {
  const Tensor& x = context->input(0);
  int64_t axis = 0;
  bool is_exclusive = false, is_reversed = false;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("axis", context->input(1), x.dims(), &axis));
  OPFORGE_RETURN_IF_ERROR(context->GetAttr("exclusive", &is_exclusive));
  OPFORGE_RETURN_IF_ERROR(context->GetAttr("reverse", &is_reversed));
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, &output));
  if (x.NumElements() == 0) return OkStatus();
  Tensor wide, sums = *output;
  OPFORGE_RETURN_IF_ERROR(Convert(context, x, ComputedType(x.dtype()), &wide));
  const bool is_widened = wide.dtype() != x.dtype();
  if (is_widened) OPFORGE_RETURN_IF_ERROR(context->allocate_temp(wide.dtype(), x.shape(), &sums));
  WideFloats::With<int32, int64>::Visit(wide.dtype(), [&](auto zero) {
    RunningSums<decltype(zero)>(context, wide, axis, is_exclusive, is_reversed, &sums);
  });
  if (is_widened) ConvertInto(context, sums, *output);
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("Cumsum", Cumsum);

REGISTER_OP("MatrixBandPart")
    .Input("input: T[..., rows, columns]")
    .Input("num_lower: Tindex[]")
    .Input("num_upper: Tindex[]")
    .Output("band: T[..., rows, columns]")
    .Attr("T: type")
    .Attr("Tindex: {int32, int64} = DT_INT64")
    .Doc(R"doc(
Keeps a band around the diagonal of each matrix, and sets the rest to zero.

num_lower: How many diagonals below the main one are kept, or all if it is negative.
num_upper: The same for those above it.
)doc");

Status MatrixBandPart(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  const int64_t rows = context->dim("rows"), columns = context->dim("columns");
  const int64_t lower = IntegerView(context->input(1))[0],
                upper = IntegerView(context->input(2))[0];
  if (lower > rows || upper > columns) {
    return errors::InvalidArgument("num_lower and num_upper must be at most the matrix's sizes, ",
                                   rows, " and ", columns, ", but are ", lower, " and ", upper);
  }
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(AllocateZeros(context, input.shape(), &output));
  const int64_t bytes = ElementBytes(input);
  for (int64_t first = 0, row = 0; first < input.NumElements(); first += columns) {
    const int64_t begin = lower < 0 ? 0 : std::max<int64_t>(row - lower, 0);
    const int64_t end = upper < 0 ? columns : std::min(row + upper + 1, columns);
    if (begin < end) {
      std::memcpy(static_cast<char*>(output->data()) + (first + begin) * bytes,
                  static_cast<const char*>(input.data()) + (first + begin) * bytes,
                  (end - begin) * bytes);
    }
    if (++row == rows) row = 0;
  }
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("MatrixBandPart", MatrixBandPart);

// Gives the place of the new axis among those of indices of this rank.
Status FindClassAxis(const NodeInfo& node, int rank, int64_t* axis) {
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("axis", axis));
  if (*axis < -1 || *axis > rank) {
    return errors::InvalidArgument("attr 'axis' must be from -1 to ", rank, ", but is ", *axis);
  }
  if (*axis == -1) *axis = rank;
  return OkStatus();
}

REGISTER_OP("OneHot")
    .Input("indices: TI")
    .Input("depth: int32[]")
    .Input("on_value: T[]")
    .Input("off_value: T[]")
    .Output("output: T")
    .Attr("axis: int = -1")
    .Attr("T: type")
    .Attr("TI: {int32, int64} = DT_INT64")
    .SetShapeFn([](InferenceContext* c) {
      DimensionHandle depth;
      OPFORGE_RETURN_IF_ERROR(c->MakeDimForScalarInput(1, &depth));
      if (!c->RankKnown(c->input(0))) return OkStatus();
      int64_t axis = 0;
      OPFORGE_RETURN_IF_ERROR(FindClassAxis(*c, c->Rank(c->input(0)), &axis));
      Dimensions dimensions = DimensionsOf(c->input(0));
      dimensions.insert(dimensions.begin() + axis, depth);
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Replaces each index with a vector that holds on_value at that index, and off_value elsewhere.

indices: One that is not in [0, depth) gives off_value alone.
depth: The length of the vectors.
axis: The axis of the output that the vectors lie along, or -1 for the last.
)doc");

Status OneHot(OpKernelContext* context) {
  const Tensor &indices = context->input(0), &on = context->input(2);
  const int64_t depth = IntegerView(context->input(1))[0];
  if (depth < 0) return errors::InvalidArgument("depth must not be negative, but is ", depth);
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(FindClassAxis(*context, indices.dims(), &axis));
  TensorShape shape = indices.shape();
  shape.InsertDim(axis, depth);
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(AllocateFilled(context, shape, context->input(3).data(), &output));
  const IntegerView classes(indices);
  const int64_t inner = Product(indices.shape(), axis, indices.dims()), bytes = ElementBytes(on);
  for (int64_t i = 0; i < classes.size(); ++i) {
    if (classes[i] < 0 || classes[i] >= depth) continue;
    const int64_t place = (i / inner * depth + classes[i]) * inner + i % inner;
    std::memcpy(static_cast<char*>(output->data()) + place * bytes, on.data(), bytes);
  }
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("OneHot", OneHot);

}  // namespace
}  // namespace opforge::standard
