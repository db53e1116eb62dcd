// The ops that fail a run unless something holds.

#include <algorithm>
#include <string>
#include <string_view>

#include "opforge/op.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

REGISTER_OP("Assert")
    .Input("condition: bool[]")
    .Input("data: T")
    .Attr("T: list(type)")
    .Attr("summarize: int = 3")
    .SetIsStateful()
    .Doc(R"doc(
Fails unless the condition holds.

data: The tensors that the error shows.
summarize: How many elements of each it shows, or all if this is negative.
)doc");

// Appends the first `count` elements, of which there is at least one.
Status AppendElements(OpKernelContext* context, const Tensor& tensor, int64_t count,
                      std::string* text) {
  if (tensor.dtype() == DT_STRING) {
    const Span<OF_String> strings(static_cast<const OF_String*>(tensor.data()), count);
    *text += StrJoin(strings, " ", [](OF_String s) { return std::string_view(s.data, s.size); });
  } else if (tensor.dtype() == DT_RESOURCE || DataTypeIsComplex(tensor.dtype())) {
    StrAppend(text, tensor.dtype(), tensor.shape());
  } else {
    const bool is_whole = DataTypeIsInteger(tensor.dtype()) || tensor.dtype() == DT_BOOL;
    Tensor wide;
    OPFORGE_RETURN_IF_ERROR(
        Convert(context, FlatSlice(tensor, 0, count), is_whole ? DT_INT64 : DT_DOUBLE, &wide));
    const Tensor& shown = wide;
    *text += is_whole ? StrJoin(shown.flat<int64>(), " ") : StrJoin(shown.flat<double>(), " ");
  }
  return OkStatus();
}

Status Assert(OpKernelContext* context) {
  if (context->input(0).scalar<bool>()()) return OkStatus();
  int64_t most = 0;
  OPFORGE_RETURN_IF_ERROR(context->GetAttr("summarize", &most));
  std::string text;
  for (int i = 1; i < context->num_inputs(); ++i) {
    const Tensor& data = context->input(i);
    const int64_t count = most < 0 ? data.NumElements() : std::min(most, data.NumElements());
    text += " [";
    if (count > 0) OPFORGE_RETURN_IF_ERROR(AppendElements(context, data, count, &text));
    text += count < data.NumElements() ? "...]" : "]";
  }
  return errors::InvalidArgument("the assertion failed, as condition is false:", text);
}

OPFORGE_REGISTER_CPU_FUNCTION("Assert", Assert);

// Gives the attr's shape. The sizes of `input` may be unknown.
Status CheckShape(const NodeInfo& node, const PartialTensorShape& input,
                  PartialTensorShape* shape) {
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("shape", shape));
  if (shape->IsCompatibleWith(input)) return OkStatus();
  return errors::InvalidArgument("input must have shape ", *shape, ", but has shape ", input);
}

REGISTER_OP("EnsureShape")
    .Input("input: T")
    .Output("output: T")
    .Attr("shape: shape")
    .Attr("T: type")
    .SetShapeFn([](InferenceContext* c) {
      PartialTensorShape wanted;
      ShapeHandle shape;
      OPFORGE_RETURN_IF_ERROR(CheckShape(*c, c->ToPartialTensorShape(c->input(0)), &wanted));
      OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromPartialTensorShape(wanted, &shape));
      OPFORGE_RETURN_IF_ERROR(c->Merge(c->input(0), shape, &shape));
      c->set_output(0, shape);
      return OkStatus();
    })
    .Doc("Gives its input, with no copy, if that fits the shape, in which -1 is any size.");

Status EnsureShape(OpKernelContext* context) {
  PartialTensorShape shape;
  OPFORGE_RETURN_IF_ERROR(CheckShape(*context, context->input(0).shape(), &shape));
  context->set_output(0, context->input(0));
  return OkStatus();
}

REGISTER_KERNEL_BUILDER(Name("EnsureShape").Device(DEVICE_DEFAULT).WritesAllOutputs(),
                        FunctionKernel<EnsureShape>);

}  // namespace
}  // namespace opforge::standard
