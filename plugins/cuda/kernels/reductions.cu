// Sum, Mean, Max and BiasAddGrad.

#include <limits>

#include "plugins/cuda/kernels/map.h"
#include "plugins/cuda/kernels/reduce.h"

namespace opforge::cuda {
namespace {

template <typename T>
struct DivideBy {
  OPFORGE_HOST_DEVICE T operator()(T sum) const { return sum / count; }

  T count;
};

enum class Reduction { kSum, kMean, kMax };

template <Reduction kReduction, typename T>
void SetReducedOutput(OpKernelContext* context, const standard::AxisSet& reduced, bool keep_dims) {
  using Limits = std::numeric_limits<T>;
  const Tensor& input = context->input(0);
  const TensorShape shape = standard::ReducedShape(input.shape(), reduced, keep_dims);
  if (input.NumElements() == 0) {
    const T identities[] = {0, Limits::quiet_NaN(), -Limits::infinity()};
    return FillOutput(context, 0, shape, identities[static_cast<int>(kReduction)]);
  }
  using Combine = std::conditional_t<kReduction == Reduction::kMax, Larger, Plus>;
  Tensor result = Reduce<Combine, T>(context, input, reduced);
  result.CopyFrom(result, shape);
  if (const int64_t count = input.NumElements() / result.NumElements();
      kReduction == Reduction::kMean && count > 1) {
    Map<T>::Into(context, &result, DivideBy<T>{static_cast<T>(count)}, result);
  }
  context->set_output(0, result);
}

template <Reduction kReduction>
struct AlongAxes {
  using Types = Floats;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    standard::AxisSet reduced;
    Require(standard::ReadReducedAxes(context->input(1), context->input(0).dims(), &reduced));
    SetReducedOutput<kReduction, T>(context, reduced, Attr<bool>(context, "keep_dims"));
  }
};

OPFORGE_REGISTER_GPU(Name("Sum").HostMemory("reduction_indices"), AlongAxes<Reduction::kSum>);
OPFORGE_REGISTER_GPU(Name("Mean").HostMemory("reduction_indices"), AlongAxes<Reduction::kMean>);
OPFORGE_REGISTER_GPU(Name("Max").HostMemory("reduction_indices"), AlongAxes<Reduction::kMax>);

struct BiasAddGrad {
  using Types = Floats;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    int axis = 0;
    Require(standard::FindChannelAxis(*context, "out_backprop", context->input(0).dims(), &axis));
    SetReducedOutput<Reduction::kSum, T>(context, standard::AxisSet().set().reset(axis), false);
  }
};

OPFORGE_REGISTER_GPU(Name("BiasAddGrad"), BiasAddGrad);

}  // namespace
}  // namespace opforge::cuda
