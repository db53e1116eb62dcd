// Sum, Mean and Max: combining the elements along some axes.

#include <algorithm>
#include <limits>

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/elementwise.h"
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

// One step of a reduction, from [outer, length, inner] to [outer, chunks, inner]. Chunks of a fixed
// length give threads their work, and keep the rounding error of a long sum small.
struct Pass {
  static constexpr int64_t kStrip = 1024;  // The most of `inner` in one unit of work.

  int64_t chunk_length() const { return inner == 1 ? 4096 : 128; }
  int64_t chunks() const { return DivideUp(length, chunk_length()); }
  int64_t strips() const { return DivideUp(inner, kStrip); }

  int64_t outer, length, inner;
};

template <typename Combine, typename T>
void RunUnits(Pass pass, const T* input, T* output, int64_t begin, int64_t end) {
  const int64_t chunks = pass.chunks(), strips = pass.strips();
  int64_t outer = begin / strips / chunks, chunk = begin / strips % chunks, strip = begin % strips;
  for (int64_t unit = begin; unit < end; ++unit) {
    const int64_t first_row = chunk * pass.chunk_length(), first_column = strip * Pass::kStrip;
    const int64_t rows = std::min(pass.chunk_length(), pass.length - first_row);
    const int64_t columns = std::min(Pass::kStrip, pass.inner - first_column);
    const T* x = input + (outer * pass.length + first_row) * pass.inner + first_column;
    T* y = output + (outer * chunks + chunk) * pass.inner + first_column;
    if (pass.inner == 1) {
      *y = math::fold(x, rows, Combine());
    } else {
      std::copy_n(x, columns, y);
      for (int64_t row = 1; row < rows; ++row) {
        x += pass.inner;
#pragma omp simd
        for (int64_t i = 0; i < columns; ++i) y[i] = Combine()(y[i], x[i]);
      }
    }
    if (++strip == strips) strip = 0, ++chunk;
    if (chunk == chunks) chunk = 0, ++outer;
  }
}

// Integers are widened, which keeps a mean's sum from wrapping and changes no other result.
using Accumulators = TypeSet<float, double, int64, uint64>;

DataType AccumulatorType(DataType dtype) {
  return dtype == DT_UINT64 ? dtype : DataTypeIsInteger(dtype) ? DT_INT64 : ComputedType(dtype);
}

template <typename Combine>
Status RunPass(OpKernelContext* context, Pass pass, Tensor* values) {
  Tensor result;
  OPFORGE_RETURN_IF_ERROR(
      context->allocate_temp(values->dtype(), {pass.outer, pass.chunks(), pass.inner}, &result));
  const int64_t units = pass.outer * pass.chunks() * pass.strips();
  Accumulators::Visit(values->dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* input = std::as_const(*values).flat<T>().data();
    T* output = result.flat<T>().data();
    const auto cost = static_cast<int64_t>(TunedCycles<T>(1.5) * values->NumElements() / units) + 8;
    context->ParallelFor(units, cost, [=](int64_t begin, int64_t end) {
      Tuned<T>([=] { RunUnits<Combine>(pass, input, output, begin, end); });
    });
  });
  *values = std::move(result);
  return OkStatus();
}

// Reduces each run of adjacent axes in turn, from the last. `shape` has no size 0.
template <typename Combine>
Status Reduce(OpKernelContext* context, const TensorShape& shape, const AxisSet& reduced,
              Tensor* values) {
  Pass pass = {shape.num_elements(), 1, 1};
  for (int d = shape.dims() - 1; d >= 0;) {
    for (; d >= 0 && !reduced[d]; --d) pass.inner *= shape.dim_size(d);
    for (; d >= 0 && (reduced[d] || shape.dim_size(d) == 1); --d) pass.length *= shape.dim_size(d);
    pass.outer = Product(shape, 0, d + 1);
    for (; pass.length > 1; pass.length = pass.chunks()) {
      OPFORGE_RETURN_IF_ERROR(RunPass<Combine>(context, pass, values));
    }
  }
  return OkStatus();
}

enum class Reduction { kSum, kMean, kMax };

// Gives output 0 the result of reducing no elements.
Status FillWithIdentity(OpKernelContext* context, Reduction reduction, const TensorShape& shape) {
  alignas(double) char identity[2 * sizeof(double)] = {};
  if (reduction == Reduction::kSum) return FillOutput(context, shape, identity);
  Reals::Visit(context->output_type(0), [&](auto zero) {
    using Limits = std::numeric_limits<Computed<decltype(zero)>>;
    if (reduction == Reduction::kMean) zero = Limits::quiet_NaN();
    if (reduction == Reduction::kMax)
      zero = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    std::memcpy(identity, &zero, sizeof(zero));
  });
  return FillOutput(context, shape, identity);
}

void DivideBy(int64_t count, Tensor* sums) {
  Accumulators::Visit(sums->dtype(), [&](auto zero) {
    using T = decltype(zero);
    for (T& sum : sums->flat<T>()) sum /= static_cast<T>(count);
  });
}

// The same memory as another type, in a shape that has as many bytes.
Tensor Reinterpret(const Tensor& tensor, DataType dtype, const TensorShape& shape) {
  OF_Tensor borrowed = tensor.abi();
  borrowed.dtype = dtype;
  borrowed.shape = shape.abi();
  return Tensor::FromAbi(borrowed);
}

// The real and the imaginary part are one more axis, which stays.
Status SumComplex(OpKernelContext* context, const AxisSet& reduced, const TensorShape& shape) {
  const Tensor& input = context->input(0);
  TensorShape parts = input.shape();
  parts.AddDim(2);
  Tensor sums = Reinterpret(input, input.dtype() == DT_COMPLEX64 ? DT_FLOAT : DT_DOUBLE, parts);
  OPFORGE_RETURN_IF_ERROR(Reduce<Plus>(context, parts, reduced, &sums));
  context->set_output(0, Reinterpret(sums, input.dtype(), shape));
  return OkStatus();
}

Status ComputeReduction(OpKernelContext* context, Reduction reduction, bool keep_dims) {
  const Tensor& input = context->input(0);
  AxisSet reduced;
  OPFORGE_RETURN_IF_ERROR(ReadReducedAxes(context->input(1), input.dims(), &reduced));
  const TensorShape shape = ReducedShape(input.shape(), reduced, keep_dims);
  if (input.NumElements() == 0) return FillWithIdentity(context, reduction, shape);
  if (DataTypeIsComplex(input.dtype())) return SumComplex(context, reduced, shape);

  const int64_t count = input.NumElements() / shape.num_elements();
  Tensor values = input;
  if (count > 1) {
    OPFORGE_RETURN_IF_ERROR(Convert(context, input, AccumulatorType(input.dtype()), &values));
    const auto reduce = reduction == Reduction::kMax ? Reduce<Larger> : Reduce<Plus>;
    OPFORGE_RETURN_IF_ERROR(reduce(context, input.shape(), reduced, &values));
    if (reduction == Reduction::kMean) DivideBy(count, &values);
  }
  values.CopyFrom(values, shape);
  return SetConvertedOutput(context, 0, values);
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

#define OPFORGE_REGISTER_REDUCTION(op, reduction, summary)                                 \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU), ReductionOp<reduction>);            \
  REGISTER_OP(op)                                                                          \
      .Input("input: T")                                                                   \
      .Input("reduction_indices: Tidx")                                                    \
      .Output("output: T")                                                                 \
      .Attr("keep_dims: bool = false")                                                     \
      .Attr(reduction == Reduction::kSum ? kAnyNumber : Reals::Attr("T"))                  \
      .Attr("Tidx: {int32, int64} = DT_INT32")                                             \
      .SetShapeFn(ReductionShape)                                                          \
      .Doc(summary                                                                         \
           "\n\nreduction_indices: The axes, of which a negative one counts from the end." \
           "\nkeep_dims: Whether those axes stay, with size 1.")

OPFORGE_REGISTER_REDUCTION("Sum", Reduction::kSum, "Adds up the elements along some axes.");
OPFORGE_REGISTER_REDUCTION("Mean", Reduction::kMean,
                           "Gives the mean along some axes.\n\nThe mean of integers rounds towards "
                           "zero. That of no elements is NaN, or 0 for integers.");
OPFORGE_REGISTER_REDUCTION("Max", Reduction::kMax,
                           "Gives the largest element along some axes, or NaN if there is one.\n\n"
                           "The largest of no elements is -infinity, or the lowest integer.");

}  // namespace
}  // namespace opforge::standard
