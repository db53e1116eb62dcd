// Variables: tensors that keep their values between the runs of a session.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/function_kernel.h"
#include "plugins/standard/variable.h"

namespace opforge::standard {

Status UpdateShape(InferenceContext* c, Span<int> inputs) {
  ShapeHandle shape = c->UnknownShape();
  for (int i : inputs) OPFORGE_RETURN_IF_ERROR(c->Merge(shape, c->input(i), &shape));
  return SetOutputShape(c, shape);
}

namespace {

REGISTER_OP("VariableV2")
    .Output("ref: Ref(dtype)")
    .Attr("shape: shape")
    .Attr("dtype: type")
    .Attr("container: string = ''")
    .Attr("shared_name: string = ''")
    .SetIsStateful()
    .SetShapeFn(shape_inference::ExplicitShape)
    .Doc(R"doc(
A tensor that keeps its value between the runs of a session.

It has no value until an Assign runs.

container: If not empty, it goes before the variable's name, with a slash.
shared_name: The variable's name, which is the node's if this is empty. Nodes with one name stand
  for one variable.
)doc");

class VariableOp : public OpKernel {
 public:
  explicit VariableOp(OpKernelConstruction* context) : OpKernel(context) {
    std::string container;
    OP_REQUIRES_OK(context, context->GetAttr("container", &container));
    OP_REQUIRES_OK(context, context->GetAttr("shared_name", &variable_));
    if (variable_.empty()) variable_ = name();
    if (!container.empty()) variable_ = StrCat(container, "/", variable_);
  }

  void Compute(OpKernelContext* context) override { context->set_output_variable(0, variable_); }

 private:
  std::string variable_;
};

REGISTER_KERNEL_BUILDER(Name("VariableV2").Device(DEVICE_DEFAULT).WritesAllOutputs(), VariableOp);

REGISTER_OP("Assign")
    .Input("ref: Ref(T)")
    .Input("value: T")
    .Output("output_ref: Ref(T)")
    .Attr("T: type")
    .Attr("validate_shape: bool = true")
    .Attr("use_locking: bool = true")
    .SetShapeFn([](InferenceContext* c) {
      bool validate_shape = true;
      OPFORGE_RETURN_IF_ERROR(c->GetAttr("validate_shape", &validate_shape));
      return validate_shape ? UpdateShape(c, {0, 1}) : SetOutputShape(c, c->input(1));
    })
    .Doc(R"doc(
Gives a variable a value.

output_ref: The variable, for ops that must run after the change.
validate_shape: Whether the value must have the variable's shape.
use_locking: Has no effect: a change to a variable always holds its lock.
)doc");

class AssignOp : public OpKernel {
 public:
  explicit AssignOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("validate_shape", &validate_shape_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& value = context->input(1);
    const bool has_value = context->input(0).IsInitialized();
    if (validate_shape_ && has_value) {
      OP_REQUIRES_OK(context, CheckUpdate(context, 0, "ref", value));
    }
    if (!has_value || !keeps_value_) context->replace_ref_input(0, value);
    context->forward_ref_input_to_ref_output(0, 0);
  }

 private:
  bool validate_shape_ = true;
  // With this note, a net initialises only the variables that no other client of a cluster has.
  const bool keeps_value_ = HasAttr("_keeps_value");
};

REGISTER_KERNEL_BUILDER(Name("Assign").Device(DEVICE_DEFAULT).WritesAllOutputs(), AssignOp);

template <TileLoop (*kLoop)(DataType)>
Status AssignUpdate(OpKernelContext* context) {
  const Tensor& value = context->input(1);
  OPFORGE_RETURN_IF_ERROR(CheckUpdate(context, 0, "ref", value));
  Tensor variable = context->mutable_input(0);
  MapElements(context, kLoop(value.dtype()), {&variable, &value}, &variable);
  context->forward_ref_input_to_ref_output(0, 0);
  return OkStatus();
}

#define OPFORGE_REGISTER_ASSIGN_UPDATE(op, loop)         \
  OPFORGE_REGISTER_CPU_FUNCTION(op, AssignUpdate<loop>); \
  REGISTER_OP(op)                                        \
      .Input("ref: Ref(T)")                              \
      .Input("value: T")                                 \
      .Output("output_ref: Ref(T)")                      \
      .Attr(kAnyNumber)                                  \
      .Attr(kUseLockingAttr)                             \
      .SetShapeFn(shape_inference::MergeBothInputsShapeFn)

OPFORGE_REGISTER_ASSIGN_UPDATE("AssignAdd", AddLoop).Doc("Adds a value to a variable.");
OPFORGE_REGISTER_ASSIGN_UPDATE("AssignSub", SubtractLoop).Doc("Subtracts a value from a variable.");

}  // namespace

}  // namespace opforge::standard
