// Ops that ONNX Runtime's and TensorFlow's ways of declaring an op find hard.

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "../conformance/kernel.h"
#include "opforge/op.h"

namespace {

using namespace opforge;

REGISTER_OP("CountLists")
    .Attr("N: int >= 0")
    .Attr("Types: list(type) >= 0")
    .Input("floats: N * float")
    .Input("others: Types")
    .Output("counts: int32[2]");

KERNEL(CountLists) {
  OpInputList floats, others;
  OP_REQUIRES_OK(c, c->input_list("floats", &floats));
  OP_REQUIRES_OK(c, c->input_list("others", &others));
  Tensor* counts = nullptr;
  OP_REQUIRES_OK(c, c->allocate_output(0, &counts));
  counts->vec<int32>()(0) = floats.size();
  counts->vec<int32>()(1) = others.size();
}

// TensorFlow would end the process on most of these names.
REGISTER_OP("Awkward")
    .Attr("variant: int = -9223372036854775808")
    .Attr("int4: list(float) = [1e-30, inf, -inf, nan, 0.1]")
    .Attr("half_ref: string = 'it\\'s \\\\ \\n\\000\\377'")
    .Attr("x: list(shape) = [{}, { unknown_rank: true }, { dim { size: -1 } dim { size: 2 } }]")
    .Attr("any: shape = { unknown_rank: true }")
    .Attr("types: list(type) = [DT_HALF, DT_UINT64]")
    .Attr("flags: list(bool) = [true, false]")
    .Attr("words: list(string) = []")
    .Input("X: float[N]")
    .Output("Text: string[]");

class AwkwardOp : public OpKernel {
 public:
  explicit AwkwardOp(OpKernelConstruction* context) : OpKernel(context) {
    int64 variant = 0;
    string half_ref;
    PartialTensorShape any;
    std::vector<PartialTensorShape> x;
    std::vector<string> words;
    OP_REQUIRES_OK(context, context->GetAttr("variant", &variant));
    OP_REQUIRES_OK(context, context->GetAttr("half_ref", &half_ref));
    OP_REQUIRES_OK(context, context->GetAttr("any", &any));
    OP_REQUIRES_OK(context, context->GetAttr("x", &x));
    OP_REQUIRES_OK(context, context->GetAttr("words", &words));
    text_ = StrCat(variant, " ", half_ref.size(), " ", any.unknown_rank() ? -1 : any.dims());
    for (const PartialTensorShape& shape : x) text_ += StrCat(" ", shape.dims());
    for (const string& word : words) text_ += " " + word;
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    output->scalar<string>()() = text_;
  }

 private:
  string text_;
};
REGISTER_KERNEL_BUILDER(Name("Awkward").Device(DEVICE_CPU), AwkwardOp);

// It keeps its input, whose memory a framework goes on to use for other things.
REGISTER_OP("Previous").Input("x: float[...]").Output("previous: float[...]").SetIsStateful();

class PreviousOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const std::lock_guard lock(mutex_);
    context->set_output(0, kept_.IsInitialized() ? kept_ : context->input(0));
    kept_ = context->input(0);
  }

 private:
  std::mutex mutex_;
  Tensor kept_;
};
REGISTER_KERNEL_BUILDER(Name("Previous").Device(DEVICE_CPU), PreviousOp);

// Gives the number of its kernel objects that exist.
REGISTER_OP("Census").Attr("tag: tensor").Input("x: float").Output("kernels: float[]");

struct CensusOp : OpKernel {
  explicit CensusOp(OpKernelConstruction* context) : OpKernel(context) { ++count; }
  ~CensusOp() override { --count; }
  void Compute(OpKernelContext* c) override { Allocate(c, 0)->scalar<float>()() = count; }

  static inline std::atomic<int16> count = 0;
};
REGISTER_KERNEL_BUILDER(Name("Census").Device(DEVICE_CPU), CensusOp);

// Output i is i times the input.
REGISTER_OP("Spread")
    .Attr("n: int >= 0")
    .Input("x: float[]")
    .Output("lower: n * float[]")
    .Output("last: float[]");

KERNEL(Spread) {
  for (int i = 0; i < c->num_outputs(); ++i)
    Allocate(c, i)->scalar<float>()() = static_cast<float>(i) * c->input(0).scalar<float>()();
}

REGISTER_OP("Positive").Input("x: float");

KERNEL(Positive) {
  OP_REQUIRES(c, c->input(0).flat<float>()(0) > 0, errors::OutOfRange("x is too low"));
}

REGISTER_OP("TakesComplex").Input("z: complex64").Output("y: float");
REGISTER_OP("TakesTensors").Attr("values: list(tensor)").Input("x: float").Output("y: float");

}  // namespace
