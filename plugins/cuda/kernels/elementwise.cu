// The ops that work element by element.

#include <cmath>

#include "plugins/cuda/kernels/map.h"

namespace opforge::cuda {
namespace {

// Sets output 0 to a function of all the inputs, in the memory of one of them if that is free.
template <typename Function, typename... In, size_t... K>
void MapInputs(OpKernelContext* context, std::index_sequence<K...> /*inputs*/) {
  TensorShape shape;
  Require(standard::BroadcastInputShapes(context, &shape));
  Tensor* output = nullptr;
  Require(context->forward_input_or_allocate_output({static_cast<int>(K)...}, 0, shape, &output));
  Map<In...>::Into(context, output, Function(), context->input(K)...);
}

template <typename Function, typename Set>
struct Unary {
  using Types = Set;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    MapInputs<Function, T>(context, std::make_index_sequence<1>());
  }
};

template <typename Function, typename Set>
struct Binary {
  using Types = Set;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    MapInputs<Function, T, T>(context, std::make_index_sequence<2>());
  }
};

OPFORGE_UNARY_FUNCTION(Negate, -Wrapping(x));
OPFORGE_UNARY_FUNCTION(Square, Times()(x, x));
OPFORGE_UNARY_FUNCTION(Sqrt, std::sqrt(x));
OPFORGE_UNARY_FUNCTION(Exp, std::exp(x));
OPFORGE_UNARY_FUNCTION(Log, std::log(x));
OPFORGE_UNARY_FUNCTION(Tanh, std::tanh(x));
OPFORGE_UNARY_FUNCTION(Sigmoid, 1 / (1 + std::exp(-x)));
OPFORGE_UNARY_FUNCTION(Relu, x < 0 ? 0 : x);

OPFORGE_REGISTER_GPU(Name("Neg"), Unary<Negate, Numbers>);
OPFORGE_REGISTER_GPU(Name("Square"), Unary<Square, Numbers>);
OPFORGE_REGISTER_GPU(Name("Sqrt"), Unary<Sqrt, Floats>);
OPFORGE_REGISTER_GPU(Name("Exp"), Unary<Exp, Floats>);
OPFORGE_REGISTER_GPU(Name("Log"), Unary<Log, Floats>);
OPFORGE_REGISTER_GPU(Name("Tanh"), Unary<Tanh, Floats>);
OPFORGE_REGISTER_GPU(Name("Sigmoid"), Unary<Sigmoid, Floats>);
OPFORGE_REGISTER_GPU(Name("Relu"), Unary<Relu, Floats>);

OPFORGE_BINARY_FUNCTION(Smaller, T, y < x || y != y ? y : x);
OPFORGE_BINARY_FUNCTION(ReluGrad, T, y > 0 ? x : 0);
OPFORGE_BINARY_FUNCTION(TanhGrad, T, (1 - x * x) * y);
OPFORGE_BINARY_FUNCTION(SigmoidGrad, T, (1 - x) * x * y);

OPFORGE_REGISTER_GPU(Name("Add"), Binary<Plus, Numbers>);
OPFORGE_REGISTER_GPU(Name("AddV2"), Binary<Plus, Numbers>);
OPFORGE_REGISTER_GPU(Name("Sub"), Binary<Minus, Numbers>);
OPFORGE_REGISTER_GPU(Name("Mul"), Binary<Times, Numbers>);
// Not for integers: a division by zero must be an error, which the GPU cannot report in time.
OPFORGE_REGISTER_GPU(Name("Div"), Binary<Over, Floats>);
OPFORGE_REGISTER_GPU(Name("RealDiv"), Binary<Over, Floats>);
OPFORGE_REGISTER_GPU(Name("Maximum"), Binary<Larger, Numbers>);
OPFORGE_REGISTER_GPU(Name("Minimum"), Binary<Smaller, Numbers>);
OPFORGE_REGISTER_GPU(Name("ReluGrad"), Binary<ReluGrad, Floats>);
OPFORGE_REGISTER_GPU(Name("TanhGrad"), Binary<TanhGrad, Floats>);
OPFORGE_REGISTER_GPU(Name("SigmoidGrad"), Binary<SigmoidGrad, Floats>);

OPFORGE_BINARY_FUNCTION(Less, bool, x < y);
OPFORGE_BINARY_FUNCTION(LessEqual, bool, x <= y);
OPFORGE_BINARY_FUNCTION(Greater, bool, x > y);
OPFORGE_BINARY_FUNCTION(GreaterEqual, bool, x >= y);
OPFORGE_BINARY_FUNCTION(Equal, bool, x == y);

OPFORGE_REGISTER_GPU(Name("Less"), Binary<Less, Floats>);
OPFORGE_REGISTER_GPU(Name("LessEqual"), Binary<LessEqual, Floats>);
OPFORGE_REGISTER_GPU(Name("Greater"), Binary<Greater, Floats>);
OPFORGE_REGISTER_GPU(Name("GreaterEqual"), Binary<GreaterEqual, Floats>);

struct EqualOp : Binary<Equal, Numbers> {
  template <typename T>
  static void Compute(OpKernelContext* context) {
    if (TensorShape shape; Attr<bool>(context, "incompatible_shape_error") ||
                           standard::BroadcastInputShapes(context, &shape).ok()) {
      return Binary::Compute<T>(context);
    }
    Tensor no(DT_BOOL, TensorShape());
    no.scalar<bool>()() = false;
    context->set_output(0, no);
  }
};

OPFORGE_REGISTER_GPU(Name("Equal"), EqualOp);

struct Select {
  using Types = Floats;
  template <typename T>
  OPFORGE_HOST_DEVICE T operator()(bool condition, T x, T y) const {
    return condition ? x : y;
  }
  template <typename T>
  static void Compute(OpKernelContext* context) {
    MapInputs<Select, bool, T, T>(context, std::make_index_sequence<3>());
  }
};

OPFORGE_REGISTER_GPU(Name("SelectV2"), Select);

struct AddN {
  using Types = Numbers;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Tensor& first = context->input(0);
    if (context->num_inputs() == 1) return context->set_output(0, first);
    Tensor sum = Map<T, T>::New(context, first.shape(), Plus(), first, context->input(1));
    for (int i = 2; i < context->num_inputs(); ++i) {
      Map<T, T>::Into(context, &sum, Plus(), sum, context->input(i));
    }
    context->set_output(0, sum);
  }
};

OPFORGE_REGISTER_GPU(Name("AddN"), AddN);

struct BiasAdd {
  using Types = Floats;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Tensor& value = context->input(0);
    Tensor bias = context->input(1);
    int axis = 0;
    Require(standard::FindChannelAxis(*context, "value", value.dims(), &axis));
    Require(standard::CheckBias(value.shape(), bias.shape(), axis));
    TensorShape aligned = bias.shape();
    while (axis + aligned.dims() < value.dims()) aligned.AddDim(1);
    bias.CopyFrom(bias, aligned);
    Tensor* output = nullptr;
    Require(context->forward_input_or_allocate_output({0}, 0, value.shape(), &output));
    Map<T, T>::Into(context, output, Plus(), value, bias);
  }
};

OPFORGE_REGISTER_GPU(Name("BiasAdd"), BiasAdd);

}  // namespace
}  // namespace opforge::cuda
