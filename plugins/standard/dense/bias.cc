// BiasAdd and BiasAddGrad: one value for each channel, added to a tensor or summed from it.

#include <algorithm>
#include <string>

#include "opforge/op.h"
#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard::dense {
namespace {

Status BiasAddShape(InferenceContext* c) {
  int axis = 0;
  ShapeHandle bias, output;
  DimensionHandle channels;
  OPFORGE_RETURN_IF_ERROR(FindChannelAxis(*c, "value", c->Rank(c->input(0)), &axis));
  OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(1), 1, &bias));
  OPFORGE_RETURN_IF_ERROR(c->Merge(c->Dim(c->input(0), axis), c->Dim(bias, 0), &channels));
  OPFORGE_RETURN_IF_ERROR(c->ReplaceDim(c->input(0), axis, channels, &output));
  c->set_output(0, output);
  return OkStatus();
}

Status BiasAddGradShape(InferenceContext* c) {
  int axis = 0;
  OPFORGE_RETURN_IF_ERROR(FindChannelAxis(*c, "out_backprop", c->Rank(c->input(0)), &axis));
  c->set_output(0, c->Vector(c->Dim(c->input(0), axis)));
  return OkStatus();
}

REGISTER_OP("BiasAdd")
    .Input("value: T")
    .Input("bias: T")
    .Output("output: T")
    .Attr("T: {float, double, int32, int64}")
    .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
    .SetShapeFn(BiasAddShape)
    .Doc(R"doc(
Adds a bias to each channel.

value: A tensor with at least 2 dimensions.
bias: A vector with one element for each channel.
output: The sum, which has the shape of `value`. Integers wrap on overflow.
data_format: Where the channels are: in the last dimension (NHWC), or in the second (NCHW).
)doc");

REGISTER_OP("BiasAddGrad")
    .Input("out_backprop: T")
    .Output("output: T")
    .Attr("T: {float, double, int32, int64}")
    .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
    .SetShapeFn(BiasAddGradShape)
    .Doc(R"doc(
Sums each channel, which gives the gradient of BiasAdd for its bias.

out_backprop: A tensor with at least 2 dimensions.
output: A vector with one sum for each channel.
data_format: Where the channels are: in the last dimension (NHWC), or in the second (NCHW).
)doc");

// A tensor with elements, cut into lines that each start at channel 0. The last may be short.
// Lines span several pixels if channels are few, so that loops over them fill whole vectors.
struct Lines {
  Lines(const Tensor& tensor, int axis)
      : total(tensor.NumElements()), channels(tensor.dim_size(axis)) {
    for (int d = axis + 1; d < tensor.dims(); ++d) repeats *= tensor.dim_size(d);
    period = channels * repeats;
    length = std::min(total, period < 64 ? 64 * period : period);
    count = DivideUp(total, length);
  }

  int64_t SizeOf(int64_t line) const { return std::min(length, total - line * length); }

  int64_t total, channels;
  int64_t repeats = 1;  // How many neighbouring elements belong to one channel.
  int64_t period, length, count;
};

// `output` may be `value`.
template <typename T>
void AddBias(OpKernelContext* context, const Lines& lines, const T* value, const T* bias,
             T* output) {
  const Scratch<T> spread(context, {lines.length});
  T* const pattern = spread.data();
  if (lines.repeats == 1) {
    std::copy_n(bias, lines.channels, pattern);
  } else {
    for (int64_t c = 0; c < lines.channels; ++c) {
      std::fill_n(pattern + c * lines.repeats, lines.repeats, bias[c]);
    }
  }
  for (int64_t done = lines.period; done < lines.length; done *= 2) {
    std::copy_n(pattern, std::min(done, lines.length - done), pattern + done);
  }
  context->ParallelFor(lines.count, lines.length / 4, [&](int64_t begin, int64_t end) {
    WithActiveIsa([=](auto) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t first = line * lines.length, size = lines.SizeOf(line);
        for (int64_t i = 0; i < size; ++i) output[first + i] = value[first + i] + pattern[i];
      }
    });
  });
}

// Sums groups of lines that depend on the shape alone, and then the groups.
template <typename T>
void SumChannels(OpKernelContext* context, const Lines& lines, const T* value, T* output) {
  const int64_t group_lines = std::max<int64_t>(64, DivideUp(lines.count, 64));
  const int64_t groups = DivideUp(lines.count, group_lines);
  const Scratch<T> sums(context, {groups, lines.length});
  context->ParallelFor(groups, group_lines * lines.length / 4, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const int64_t first = group * group_lines, last = std::min(lines.count, first + group_lines);
      WithActiveIsa([=, sum = sums[group]](auto) {
        std::fill_n(sum, lines.length, T());
        for (int64_t line = first; line < last; ++line) {
          const int64_t size = lines.SizeOf(line);
          for (int64_t i = 0; i < size; ++i) sum[i] += value[line * lines.length + i];
        }
      });
    }
  });
  T* const total = sums.data();
  for (int64_t group = 1; group < groups; ++group) {
    for (int64_t i = 0; i < lines.length; ++i) total[i] += total[group * lines.length + i];
  }
  for (int64_t first = lines.period; first < lines.length; first += lines.period) {
    for (int64_t i = 0; i < lines.period; ++i) total[i] += total[first + i];
  }
  for (int64_t c = 0; c < lines.channels; ++c) {
    output[c] = T();
    for (int64_t i = 0; i < lines.repeats; ++i) output[c] += total[c * lines.repeats + i];
  }
}

// T is unsigned for a tensor of integers, so that sums may wrap.
template <typename T>
class BiasAddOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor &value = context->input(0), &bias = context->input(1);
    int axis = 0;
    OP_REQUIRES_OK(context, FindChannelAxis(*this, "value", value.dims(), &axis));
    OP_REQUIRES_OK(context, CheckBias(value.shape(), bias.shape(), axis));
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context,
                   context->forward_input_or_allocate_output({0}, 0, value.shape(), &output));
    if (value.NumElements() == 0) return;
    AddBias(context, Lines(value, axis), static_cast<const T*>(value.data()),
            static_cast<const T*>(bias.data()), static_cast<T*>(output->data()));
  }
};

template <typename T>
class BiasAddGradOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& value = context->input(0);
    int axis = 0;
    OP_REQUIRES_OK(context, FindChannelAxis(*this, "out_backprop", value.dims(), &axis));
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {value.dim_size(axis)}, &output));
    T* sums = static_cast<T*>(output->data());
    if (value.NumElements() == 0) {
      std::fill_n(sums, output->NumElements(), T());
    } else {
      SumChannels(context, Lines(value, axis), static_cast<const T*>(value.data()), sums);
    }
  }
};

#define OPFORGE_REGISTER_BIAS(T, Arithmetic)                                            \
  REGISTER_KERNEL_BUILDER(                                                              \
      Name("BiasAdd").Device(DEVICE_CPU).TypeConstraint<T>("T").WritesAllOutputs(),     \
      BiasAddOp<Arithmetic>);                                                           \
  REGISTER_KERNEL_BUILDER(                                                              \
      Name("BiasAddGrad").Device(DEVICE_CPU).TypeConstraint<T>("T").WritesAllOutputs(), \
      BiasAddGradOp<Arithmetic>)

OPFORGE_REGISTER_BIAS(float, float);
OPFORGE_REGISTER_BIAS(double, double);
OPFORGE_REGISTER_BIAS(int32_t, uint32_t);
OPFORGE_REGISTER_BIAS(int64_t, uint64_t);

}  // namespace
}  // namespace opforge::standard::dense
