// The ops that give a graph its structure: constants, placeholders, and nodes that do nothing.

#include "opforge/op.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

Status ReadValue(const NodeInfo& node, Tensor* value) {
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("value", value));
  if (value->dtype() == node.output_type(0)) return OkStatus();
  return errors::InvalidArgument("attr 'dtype' is ", node.output_type(0), ", but attr 'value' is ",
                                 *value);
}

REGISTER_OP("Const")
    .Output("output: dtype")
    .Attr("value: tensor")
    .Attr("dtype: type")
    .SetShapeFn([](InferenceContext* c) {
      Tensor value;
      OPFORGE_RETURN_IF_ERROR(ReadValue(*c, &value));
      c->set_output(0, c->MakeShape(value.shape().dim_sizes()));
      return OkStatus();
    })
    .Doc("A tensor that is part of the graph.");

class ConstOp : public OpKernel {
 public:
  explicit ConstOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, ReadValue(*context, &value_));
  }

  void Compute(OpKernelContext* context) override { context->set_output(0, value_); }

 private:
  Tensor value_;
};

// A session copies a constant once to each device that reads it.
REGISTER_KERNEL_BUILDER(
    Name("Const").Device(DEVICE_DEFAULT).HostMemory("output").WritesAllOutputs(), ConstOp);

REGISTER_OP("Placeholder")
    .Output("output: dtype")
    .Attr("dtype: type")
    .Attr("shape: shape = { unknown_rank: true }")
    .SetShapeFn(shape_inference::ExplicitShape)
    .Doc(R"doc(
A tensor that each run feeds.

shape: What is fed must fit this shape, in which -1 is any size.
)doc");

// Runs only when the placeholder is needed and was not fed.
class PlaceholderOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    PartialTensorShape shape;
    OP_REQUIRES_OK(context, GetAttr("shape", &shape));
    context->SetStatus(errors::InvalidArgument(
        "this run needs a value for placeholder '", name(), "': feed it a tensor of type ",
        output_type(0), " and ", shape.unknown_rank() ? "any shape" : StrCat("shape ", shape)));
  }
};

REGISTER_KERNEL_BUILDER(Name("Placeholder").Device(DEVICE_DEFAULT).WritesAllOutputs(),
                        PlaceholderOp);

REGISTER_OP("Identity")
    .Input("input: T")
    .Output("output: T")
    .Attr("T: type")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Gives its input, with no copy. Of a variable, it gives the value at that moment.");

class IdentityOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override { context->set_output(0, context->input(0)); }
};

REGISTER_KERNEL_BUILDER(Name("Identity").Device(DEVICE_DEFAULT).WritesAllOutputs(), IdentityOp);

REGISTER_OP("StopGradient")
    .Input("input: T")
    .Output("output: T")
    .Attr("T: type")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Gives its input, with no copy. To gradients, the output is a constant.");

REGISTER_KERNEL_BUILDER(Name("StopGradient").Device(DEVICE_DEFAULT).WritesAllOutputs(), IdentityOp);

REGISTER_OP("IdentityN")
    .Input("input: T")
    .Output("output: T")
    .Attr("T: list(type)")
    .SetShapeFn([](InferenceContext* c) {
      for (int i = 0; i < c->num_inputs(); ++i) c->set_output(i, c->input(i));
      return OkStatus();
    })
    .Doc("Gives each of its inputs, with no copy.");

Status IdentityN(OpKernelContext* context) {
  for (int i = 0; i < context->num_inputs(); ++i) context->set_output(i, context->input(i));
  return OkStatus();
}

REGISTER_KERNEL_BUILDER(Name("IdentityN").Device(DEVICE_DEFAULT).WritesAllOutputs(),
                        FunctionKernel<IdentityN>);

REGISTER_OP("NoOp").Doc(
    "Does nothing. With control inputs, it is one target that stands for many.");

class NoOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* /*context*/) override {}
};

REGISTER_KERNEL_BUILDER(Name("NoOp").Device(DEVICE_DEFAULT).WritesAllOutputs(), NoOp);

}  // namespace
}  // namespace opforge::standard
