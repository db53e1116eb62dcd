// The ops that repeat elements, or change their type.

#include "plugins/cuda/kernels/map.h"

namespace opforge::cuda {
namespace {

// The input with the index `kValue` is repeated to fill the shape that the other gives.
template <int kValue>
struct Repeat {
  using Types = Numbers;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Tensor& value = context->input(kValue);
    TensorShape shape;
    Require(
        standard::ReadShape(kValue == 0 ? "shape" : "dims", context->input(1 - kValue), &shape));
    Require(standard::CheckBroadcastsTo(value.shape(), shape));
    Tensor same;
    context->set_output(
        0, same.CopyFrom(value, shape) ? same : Map<T>::New(context, shape, Same(), value));
  }
};

OPFORGE_REGISTER_GPU(Name("BroadcastTo").HostMemory("shape"), Repeat<0>);
OPFORGE_REGISTER_GPU(Name("Fill").HostMemory("dims"), Repeat<1>);

template <int kValue>
struct ConstantLike {
  using Types = Numbers;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    FillOutput<T>(context, 0, context->input(0).shape(), kValue);
  }
};

OPFORGE_REGISTER_GPU(Name("ZerosLike"), ConstantLike<0>);
OPFORGE_REGISTER_GPU(Name("OnesLike"), ConstantLike<1>);

template <typename To>
struct Convert {
  template <typename From>
  OPFORGE_HOST_DEVICE To operator()(From x) const {
    return static_cast<To>(x);
  }
};

// To the floating types only, which every value fits.
class CastOp : public OpKernel {
 public:
  using Sources = Numbers::With<bool, uint8>;

  explicit CastOp(OpKernelConstruction* context) : OpKernel(context) {
    bool truncate = false;
    OP_REQUIRES_OK(context, context->GetAttr("Truncate", &truncate));
    OP_REQUIRES(context, !truncate || input_type(0) != DT_DOUBLE || output_type(0) != DT_FLOAT,
                errors::Unimplemented("attr 'Truncate' is only for the CPU"));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    if (x.dtype() == output_type(0)) return context->set_output(0, x);
    Sources::Visit(x.dtype(), [&](auto from) {
      Floats::Visit(output_type(0), [&](auto to) {
        context->set_output(
            0, Map<decltype(from)>::New(context, x.shape(), Convert<decltype(to)>(), x));
      });
    });
  }
};

REGISTER_KERNEL_BUILDER(Name("Cast")
                            .Device(DEVICE_GPU)
                            .WritesAllOutputs()
                            .TypeConstraint("SrcT", ListOf(CastOp::Sources()))
                            .TypeConstraint("DstT", ListOf(Floats())),
                        CastOp);

}  // namespace
}  // namespace opforge::cuda
