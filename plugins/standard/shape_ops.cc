// The ops that tell about shapes, and that do the arithmetic on them which gradients need.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

REGISTER_OP("Shape")
    .Input("input: T")
    .Output("output: out_type")
    .Attr("T: type")
    .Attr("out_type: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      return SetOutputShape(c, c->Vector(c->Rank(c->input(0))));
    })
    .Doc("Gives the sizes of a tensor's dimensions, as a vector.");

Status Shape(OpKernelContext* context) {
  const TensorShape& shape = context->input(0).shape();
  return SetIntegerOutput(context, 0, {shape.dims()}, shape.dim_sizes());
}

REGISTER_KERNEL_BUILDER(
    Name("Shape").Device(DEVICE_DEFAULT).HostMemory("output").WritesAllOutputs(),
    FunctionKernel<Shape>);

REGISTER_OP("Rank")
    .Input("input: T")
    .Output("output: int32[]")
    .Attr("T: type")
    .Doc("Gives the number of a tensor's dimensions.");

Status Rank(OpKernelContext* context) {
  return SetIntegerOutput(context, 0, TensorShape(), {context->input(0).dims()});
}

REGISTER_KERNEL_BUILDER(Name("Rank").Device(DEVICE_DEFAULT).HostMemory("output").WritesAllOutputs(),
                        FunctionKernel<Rank>);

REGISTER_OP("Size")
    .Input("input: T")
    .Output("output: out_type[]")
    .Attr("T: type")
    .Attr("out_type: {int32, int64} = DT_INT32")
    .Doc("Gives the number of a tensor's elements.");

Status Size(OpKernelContext* context) {
  return SetIntegerOutput(context, 0, TensorShape(), {context->input(0).NumElements()});
}

REGISTER_KERNEL_BUILDER(Name("Size").Device(DEVICE_DEFAULT).HostMemory("output").WritesAllOutputs(),
                        FunctionKernel<Size>);

REGISTER_OP("BroadcastGradientArgs")
    .Input("s0: T[?]")
    .Input("s1: T[?]")
    .Output("r0: T[?]")
    .Output("r1: T[?]")
    .Attr("T: {int32, int64} = DT_INT32")
    .Doc(R"doc(
Gives the axes to sum over in the gradient of an op that broadcasts two shapes.

r0: The axes of the result along which `s0` has size 1 or is missing. None if the shapes are equal.
r1: The same for `s1`.
)doc");

Status BroadcastGradientArgs(OpKernelContext* context) {
  TensorShape shapes[2];
  OPFORGE_RETURN_IF_ERROR(ReadShape("s0", context->input(0), &shapes[0]));
  OPFORGE_RETURN_IF_ERROR(ReadShape("s1", context->input(1), &shapes[1]));
  TensorShape result = shapes[0];
  if (!BroadcastWith(shapes[1], &result)) {
    return errors::InvalidArgument("the shapes ", shapes[0], " and ", shapes[1],
                                   " do not broadcast");
  }
  for (int i : {0, 1}) {
    const int missing = result.dims() - shapes[i].dims();
    Integers axes;
    for (int d = 0; d < result.dims() && shapes[0] != shapes[1]; ++d) {
      if (d < missing || shapes[i].dim_size(d - missing) == 1) axes.push_back(d);
    }
    OPFORGE_RETURN_IF_ERROR(SetIntegerOutput(context, i, {axes.size()}, axes));
  }
  return OkStatus();
}

REGISTER_KERNEL_BUILDER(Name("BroadcastGradientArgs")
                            .Device(DEVICE_DEFAULT)
                            .HostMemory("s0")
                            .HostMemory("s1")
                            .HostMemory("r0")
                            .HostMemory("r1")
                            .WritesAllOutputs(),
                        FunctionKernel<BroadcastGradientArgs>);

}  // namespace
}  // namespace opforge::standard
