#include "plugins/standard/reduce.h"

#include <algorithm>
#include <vector>

#include "opforge/math.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/elementwise.h"

namespace opforge::standard {
namespace {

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

// The passes that reduce each run of adjacent axes in turn, from the last. `shape` has no size 0.
std::vector<Pass> PlanPasses(const TensorShape& shape, const AxisSet& reduced) {
  std::vector<Pass> passes;
  Pass pass = {shape.num_elements(), 1, 1};
  for (int d = shape.dims() - 1; d >= 0;) {
    for (; d >= 0 && !reduced[d]; --d) pass.inner *= shape.dim_size(d);
    for (; d >= 0 && (reduced[d] || shape.dim_size(d) == 1); --d) pass.length *= shape.dim_size(d);
    pass.outer = Product(shape, 0, d + 1);
    for (; pass.length > 1; pass.length = pass.chunks()) passes.push_back(pass);
  }
  return passes;
}

// Passes need their input in the accumulators' type, and memory for what each leaves. Where that
// would be much, the input is halved into boxes, which are reduced one at a time.
template <typename Combine>
class Reducer {
 public:
  Reducer(OpKernelContext* context, const Tensor& input, const AxisSet& reduced, int64_t divisor)
      : context_(context), input_(input), reduced_(reduced), divisor_(divisor) {}

  Status Run(Tensor* results) const {
    const Box whole = {0, input_.shape()};
    if (input_.dtype() == accumulator_ && Fits(whole)) {
      OPFORGE_RETURN_IF_ERROR(RunPasses(whole, results));
      Divide(results);
      return OkStatus();
    }
    OPFORGE_RETURN_IF_ERROR(context_->allocate_temp(input_.dtype(), {NumResults(whole)}, results));
    return Finish(whole, *results);
  }

 private:
  // Halving a reduced axis holds one set of partial results for each level.
  static constexpr int64_t kMostResults = kMostWidened / 8;

  // A block of the input, whose first element is at `offset`.
  struct Box {
    int64_t offset;
    TensorShape shape;
  };

  int64_t NumResults(const Box& box) const {
    return ReducedShape(box.shape, reduced_, false).num_elements();
  }

  // Halves the first axis that is longer than 1, among all axes or among those that are kept.
  int Halve(const Box& box, bool only_kept, Box* first, Box* second) const {
    int axis = 0;
    while (box.shape.dim_size(axis) == 1 || (only_kept && reduced_[axis])) ++axis;
    const int64_t size = box.shape.dim_size(axis);
    *first = *second = box;
    first->shape.set_dim(axis, size / 2);
    second->shape.set_dim(axis, size - size / 2);
    second->offset += size / 2 * Product(input_.shape(), axis + 1, input_.dims());
    return axis;
  }

  // Whether the box is one stretch of memory, and its passes need little more than their results.
  bool Fits(const Box& box) const {
    int axis = box.shape.dims() - 1;
    while (axis > 0 && box.shape.dim_size(axis) == input_.dim_size(axis)) --axis;
    if (Product(box.shape, 0, axis) != 1) return false;
    if (box.shape.num_elements() <= kMostWidened) return true;
    if (input_.dtype() != accumulator_) return false;
    const std::vector<Pass> passes = PlanPasses(box.shape, reduced_);
    return passes.size() <= 1 ||
           passes[0].outer * passes[0].chunks() * passes[0].inner <= 2 * kMostWidened;
  }

  Status RunPasses(const Box& box, Tensor* values) const {
    const Tensor elements = FlatSlice(input_, box.offset, box.shape.num_elements());
    OPFORGE_RETURN_IF_ERROR(Convert(context_, elements, accumulator_, values));
    for (const Pass pass : PlanPasses(box.shape, reduced_)) {
      OPFORGE_RETURN_IF_ERROR(RunPass<Combine>(context_, pass, values));
    }
    values->CopyFrom(*values, {values->NumElements()});
    return OkStatus();
  }

  // Writes a box's results in the accumulators' type.
  Status Accumulate(const Box& box, const Tensor& results) const {
    const int64_t count = results.NumElements();
    Tensor values;
    if (Fits(box)) {
      OPFORGE_RETURN_IF_ERROR(RunPasses(box, &values));
      ConvertInto(context_, values, results);
      return OkStatus();
    }
    Box first, second;
    if (!reduced_[Halve(box, /*only_kept=*/false, &first, &second)]) {
      OPFORGE_RETURN_IF_ERROR(Accumulate(first, results.Slice(0, NumResults(first))));
      return Accumulate(second, results.Slice(NumResults(first), count));
    }
    OPFORGE_RETURN_IF_ERROR(context_->allocate_temp(accumulator_, {2 * count}, &values));
    OPFORGE_RETURN_IF_ERROR(Accumulate(first, values.Slice(0, count)));
    OPFORGE_RETURN_IF_ERROR(Accumulate(second, values.Slice(count, 2 * count)));
    OPFORGE_RETURN_IF_ERROR(RunPass<Combine>(context_, {1, 2, count}, &values));
    ConvertInto(context_, FlatSlice(values, 0, count), results);
    return OkStatus();
  }

  // Writes the final results of a box whose reduced axes are whole.
  Status Finish(const Box& box, const Tensor& results) const {
    const int64_t count = results.NumElements();
    if (count > kMostResults) {
      Box first, second;
      Halve(box, /*only_kept=*/true, &first, &second);
      OPFORGE_RETURN_IF_ERROR(Finish(first, results.Slice(0, NumResults(first))));
      return Finish(second, results.Slice(NumResults(first), count));
    }
    Tensor values;
    OPFORGE_RETURN_IF_ERROR(context_->allocate_temp(accumulator_, {count}, &values));
    OPFORGE_RETURN_IF_ERROR(Accumulate(box, values));
    Divide(&values);
    ConvertInto(context_, values, results);
    return OkStatus();
  }

  void Divide(Tensor* sums) const {
    if (divisor_ == 1) return;
    Accumulators::Visit(accumulator_, [&](auto zero) {
      using T = decltype(zero);
      for (T& sum : sums->flat<T>()) sum /= static_cast<T>(divisor_);
    });
  }

  OpKernelContext* const context_;
  const Tensor input_;
  const AxisSet& reduced_;
  const int64_t divisor_;
  const DataType accumulator_ = AccumulatorType(input_.dtype());
};

}  // namespace

Status Reduce(OpKernelContext* context, Reduction reduction, const AxisSet& reduced,
              Tensor* values) {
  if (reduction == Reduction::kMax)
    return Reducer<Larger>(context, *values, reduced, 1).Run(values);
  if (reduction == Reduction::kMin)
    return Reducer<Smaller>(context, *values, reduced, 1).Run(values);
  if (reduction == Reduction::kProduct)
    return Reducer<Times>(context, *values, reduced, 1).Run(values);
  const int64_t terms =
      values->NumElements() / ReducedShape(values->shape(), reduced, false).num_elements();
  return Reducer<Plus>(context, *values, reduced, reduction == Reduction::kMean ? terms : 1)
      .Run(values);
}

}  // namespace opforge::standard
