// Ops with every form of argument and attr, and with names and texts that could break a wrapper.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Demo>SplitRows")
    .Input("rows: T[B, N]")
    .Output("parts: count * T")
    .Output("total: int32[]")
    .Attr("T: {float, int32}")
    .Attr("count: int >= 1")
    .Attr("mode: {'even', 'a|b'} = 'even'")
    .Doc(R"doc(
Deals out rows.

The rest of the doc may have `<code>` and
several lines.

rows: The rows to deal.
parts: One tensor for each hand.
total: How many rows
  there were.
count: The number of hands.
mode: How | to deal.
)doc");

REGISTER_OP("Conv1D").Input("values: N * float").Output("list: N * float").Attr("N: int");
REGISTER_OP("Conv1d").Input("values: Types").Attr("Types: list(type)").SetIsStateful();
REGISTER_OP("Old").Output("value: int32").Deprecated(3, "Use \"New\"\n*/ \\");
REGISTER_OP("ReservedAttrs");
REGISTER_OP("Output").Input("Input: int32").Output("Output: int32").Output("OutputOutputs: int32");

REGISTER_OP("Reserved")
    .Input("scope: int32")
    .Input("class: int32")
    .Output("return: string")
    .Attr("attrs: string")
    .Attr("errno: int = 7")
    .Attr("name: string = '*/ \"`\\n\\0\\377 ?\?/ \\\\'")
    .Doc("Ends in a backslash \\\n\n#error <b>text</b>\r?\?/\n```\nan open fence");

REGISTER_OP("Kinds")
    .Attr("f: float = 0.1")
    .Attr("b: bool = true")
    .Attr("dtype: type = DT_HALF")
    .Attr("shape: shape = { dim { size: -1 } }")
    .Attr("ints: list(int) = [1, 2]")
    .Attr("floats: list(float) = []")
    .Attr("bools: list(bool) = []")
    .Attr("strings: list(string) = ['a']")
    .Attr("types: list(type) = []")
    .Attr("shapes: list(shape) = []")
    .Attr("tensors: list(tensor) = []")
    .Attr("tensor: tensor");

// Gives its inputs and attrs as one string, in order.
class ReservedOp : public OpKernel {
 public:
  explicit ReservedOp(OpKernelConstruction* context) : OpKernel(context) {
    std::string required, name;
    int64 number = 0;
    OP_REQUIRES_OK(context, context->GetAttr("attrs", &required));
    OP_REQUIRES_OK(context, context->GetAttr("errno", &number));
    OP_REQUIRES_OK(context, context->GetAttr("name", &name));
    attrs_ = StrCat(required, ",", number, ",", name);
  }

  void Compute(OpKernelContext* context) override {
    Tensor* text = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &text));
    text->scalar<string>()() = StrCat(context->input(0).scalar<int32>()(), ",",
                                      context->input(1).scalar<int32>()(), ",", attrs_);
  }

 private:
  std::string attrs_;
};

REGISTER_KERNEL_BUILDER(Name("Reserved").Device(DEVICE_CPU), ReservedOp);
