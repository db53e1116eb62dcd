// Sum, Mean, Prod, Max, Min, All and Any: combining the elements along some axes.

#include <limits>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/reduce.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard {
namespace {

Status ReductionShape(InferenceContext* c) {
  bool keep_dims = false;
  ShapeHandle indices;
  OPFORGE_RETURN_IF_ERROR(c->GetAttr("keep_dims", &keep_dims));
  OPFORGE_RETURN_IF_ERROR(c->WithRankAtMost(c->input(1), 1, &indices));
  const int rank = c->Rank(c->input(0));
  if (rank < 0) return OkStatus();
  if (c->input_tensor(1) == nullptr) {
    const int64_t count = keep_dims ? 0 : c->Value(c->NumElements(indices));
    if (count < 0 || count > rank) return OkStatus();
    return SetOutputShape(c, c->UnknownShapeOfRank(rank - count));
  }
  AxisSet reduced;
  OPFORGE_RETURN_IF_ERROR(ReadReducedAxes(*c->input_tensor(1), rank, &reduced));
  Dimensions kept;
  for (int d = 0; d < rank; ++d) {
    if (!reduced[d] || keep_dims)
      kept.push_back(reduced[d] ? c->MakeDim(1) : c->Dim(c->input(0), d));
  }
  return SetOutputShape(c, c->MakeShape(kept));
}

// Gives output 0 the result of reducing no elements.
Status FillWithIdentity(OpKernelContext* context, Reduction reduction, const TensorShape& shape) {
  alignas(double) char identity[2 * sizeof(double)] = {};
  if (reduction == Reduction::kSum) return FillOutput(context, shape, identity);
  if (context->output_type(0) == DT_BOOL) {
    const bool holds = reduction == Reduction::kMin;
    return FillOutput(context, shape, &holds);
  }
  Reals::Visit(context->output_type(0), [&](auto zero) {
    using Limits = std::numeric_limits<Computed<decltype(zero)>>;
    if (reduction == Reduction::kMean) zero = Limits::quiet_NaN();
    if (reduction == Reduction::kMax)
      zero = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    if (reduction == Reduction::kMin)
      zero = Limits::has_infinity ? Limits::infinity() : Limits::max();
    if (reduction == Reduction::kProduct) zero = Computed<decltype(zero)>{1};
    std::memcpy(identity, &zero, sizeof(zero));
  });
  return FillOutput(context, shape, identity);
}

// The same memory as another type, in a shape that has as many bytes.
Tensor Reinterpret(const Tensor& tensor, DataType dtype, const TensorShape& shape) {
  OF_Tensor borrowed = tensor.abi();
  borrowed.dtype = dtype;
  borrowed.shape = shape.abi();
  return Tensor::FromAbi(borrowed);
}

Status ComputeReduction(OpKernelContext* context, Reduction reduction, bool keep_dims) {
  const Tensor& input = context->input(0);
  AxisSet reduced;
  OPFORGE_RETURN_IF_ERROR(ReadReducedAxes(context->input(1), input.dims(), &reduced));
  const TensorShape shape = ReducedShape(input.shape(), reduced, keep_dims);
  if (input.NumElements() == 0) return FillWithIdentity(context, reduction, shape);
  Tensor values = input;
  if (DataTypeIsComplex(input.dtype())) {
    // The real and the imaginary part are one more axis, which stays.
    TensorShape parts = input.shape();
    parts.AddDim(2);
    values = Reinterpret(input, input.dtype() == DT_COMPLEX64 ? DT_FLOAT : DT_DOUBLE, parts);
  }
  if (input.dtype() == DT_BOOL) values = Reinterpret(input, DT_UINT8, input.shape());
  if (shape.num_elements() < input.NumElements())
    OPFORGE_RETURN_IF_ERROR(Reduce(context, reduction, reduced, &values));
  context->set_output(0, Reinterpret(values, input.dtype(), shape));
  return OkStatus();
}

template <Reduction kReduction>
class ReductionOp : public OpKernel {
 public:
  explicit ReductionOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("keep_dims", &keep_dims_));
  }

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES_OK(context, ComputeReduction(context, kReduction, keep_dims_));
  }

 private:
  bool keep_dims_ = false;
};

#define OPFORGE_REGISTER_REDUCTION_OF(type, op, reduction, summary)                                \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), ReductionOp<reduction>); \
  REGISTER_OP(op)                                                                                  \
      .Input("input: " type)                                                                       \
      .Input("reduction_indices: Tidx")                                                            \
      .Output("output: " type)                                                                     \
      .Attr("keep_dims: bool = false")                                                             \
      .SetShapeFn(ReductionShape)                                                                  \
      .Doc(summary                                                                                 \
           "\n\nreduction_indices: The axes, of which a negative one counts from the end."         \
           "\nkeep_dims: Whether those axes stay, with size 1.")

constexpr char kAxisTypes[] = "Tidx: {int32, int64} = DT_INT32";

#define OPFORGE_REGISTER_REDUCTION(op, reduction, summary)                \
  OPFORGE_REGISTER_REDUCTION_OF("T", op, reduction, summary)              \
      .Attr(reduction == Reduction::kSum ? kAnyNumber : Reals::Attr("T")) \
      .Attr(kAxisTypes)

OPFORGE_REGISTER_REDUCTION("Sum", Reduction::kSum, "Adds up the elements along some axes.");
OPFORGE_REGISTER_REDUCTION("Mean", Reduction::kMean,
                           "Gives the mean along some axes.\n\nThe mean of integers rounds towards "
                           "zero. That of no elements is NaN, or 0 for integers.");
OPFORGE_REGISTER_REDUCTION("Max", Reduction::kMax,
                           "Gives the largest element along some axes, or NaN if there is one.\n\n"
                           "The largest of no elements is -infinity, or the lowest integer.");
OPFORGE_REGISTER_REDUCTION("Min", Reduction::kMin,
                           "Gives the smallest element along some axes, or NaN if there is one.\n\n"
                           "The smallest of no elements is infinity, or the highest integer.");
OPFORGE_REGISTER_REDUCTION("Prod", Reduction::kProduct, "Multiplies the elements along some axes.");
OPFORGE_REGISTER_REDUCTION_OF("bool", "All", Reduction::kMin,
                              "Gives whether all elements hold along some axes.")
    .Attr(kAxisTypes);
OPFORGE_REGISTER_REDUCTION_OF("bool", "Any", Reduction::kMax,
                              "Gives whether any element holds along some axes.")
    .Attr(kAxisTypes);

}  // namespace
}  // namespace opforge::standard
