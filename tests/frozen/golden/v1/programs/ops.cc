// A plugin as it was written for the first release. Its ops use each service of the host.

#include <thread>

#include "opforge/op.h"

using namespace opforge;

namespace {

template <void (*kCompute)(OpKernelContext*)>
class FunctionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { kCompute(context); }
};

#define CPU_KERNEL(op)                                                   \
  void op(OpKernelContext* context);                                     \
  REGISTER_KERNEL_BUILDER(Name(#op).Device(DEVICE_CPU), FunctionOp<op>); \
  void op(OpKernelContext* context)

template <typename T>
void SetScalar(OpKernelContext* context, T value) {
  Tensor* output = nullptr;
  OP_REQUIRES_OK(context, context->allocate_output(0, {}, &output));
  output->scalar<T>()() = value;
}

REGISTER_OP("Cube").Input("x: float[N]").Output("y: float[N]");
CPU_KERNEL(Cube) {
  OP_REQUIRES(context, context->dim("N") > 0, errors::OutOfRange("nothing to cube"));
  Tensor* output = nullptr;
  const Tensor& input = context->input(0);
  OP_REQUIRES_OK(context, context->forward_input_or_allocate_output({0}, 0, input.shape(), &output));
  const auto y = output->vec<float>();
  const TensorView<const float, 1> result = y;
  const float* x = input.vec<float>().data();
  context->ParallelFor(result.size(), 1 << 20, [&](int64 begin, int64 end) {
    for (int64 i = begin; i < end; ++i) y(i) = x[i] * x[i] * x[i];
  });
}
REGISTER_OP_GRADIENT("Cube", [](GradientContext* c) {
  return 3 * c->input(0) * c->input(0) * c->grad();
});

REGISTER_OP("Scribble").Input("x: int32[...]").Output("y: int32[...]");
CPU_KERNEL(Scribble) {
  Tensor x = context->input(0);
  for (int32& element : x.flat<int32>()) ++element;
  context->set_output(0, x);
}
REGISTER_OP_NO_GRADIENT("Scribble");

REGISTER_OP("Join")
    .Attr("N: int >= 1")
    .Input("parts: N * string")
    .Output("joined: string")
    .SetShapeFn([](InferenceContext* c) {
      DimensionHandle size = c->MakeDim(0);
      for (int i = 0; i < c->num_inputs(); ++i) {
        OPFORGE_RETURN_IF_ERROR(c->Add(size, c->NumElements(c->input(i)), &size));
      }
      c->set_output(0, c->Vector(size));
      return OkStatus();
    });
CPU_KERNEL(Join) {
  OpInputList parts;
  OP_REQUIRES_OK(context, context->input_list("parts", &parts));
  std::vector<string> all;
  for (const Tensor& part : parts) {
    for (const string& text : part.flat<string>()) all.push_back(text);
  }
  Tensor joined;
  const int64 size = all.size();
  OP_REQUIRES_OK(context, context->allocate_temp(DT_STRING, {size}, &joined));
  for (int64 i = 0; i < size; ++i) joined.vec<string>()(i) = all[i];
  context->set_output(0, joined);
}

REGISTER_OP("Shaped")
    .Input("shape: int32")
    .Input("last: int32")
    .Output("y: float")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      DimensionHandle last;
      OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &shape));
      OPFORGE_RETURN_IF_ERROR(c->MakeDimForScalarInput(1, &last));
      OPFORGE_RETURN_IF_ERROR(c->Concatenate(shape, c->Vector(last), &shape));
      c->set_output(0, shape);
      return OkStatus();
    });

REGISTER_OP("Attrs")
    .Attr("i: int = 7")
    .Attr("f: float = 0.5")
    .Attr("b: bool = true")
    .Attr("s: {'x', 'y'} = 'x'")
    .Attr("t: type = DT_HALF")
    .Attr("shape: shape = { dim { size: 4 } }")
    .Attr("value: tensor = { dtype: DT_INT32 int_val: 9 }")
    .Attr("ints: list(int) = [1, 2]")
    .Output("text: string[]");
CPU_KERNEL(Attrs) {
  const auto get = [&](const char* name, auto value) {
    context->SetStatus(context->GetAttr(name, &value));
    return value;
  };
  SetScalar(context, StrCat(get("i", 0), " ", get("f", 0.f), " ", int{get("b", false)}, " ",
                            get("s", string()), " ", get("t", DT_INVALID), " ",
                            get("shape", TensorShape()), " ",
                            get("value", Tensor()).scalar<int32>()(), " ",
                            StrJoin(get("ints", std::vector<int>()), "+")));
}

REGISTER_OP("Cell").Output("cell: Ref(int32)").SetIsStateful();
CPU_KERNEL(Cell) { context->set_output_variable(0, context->name()); }

REGISTER_OP("SetCell").Input("cell: Ref(int32)").Input("value: int32").Output("out: Ref(int32)");
CPU_KERNEL(SetCell) {
  context->replace_ref_input(0, context->input(1));
  context->forward_ref_input_to_ref_output(0, 0);
}

struct Tally : ResourceBase {
  int32 count = 0;
};

REGISTER_OP("CountToTwo").Output("count: int32[]").SetIsStateful();
CPU_KERNEL(CountToTwo) {
  ResourcePtr<Tally> tally;
  OP_REQUIRES_OK(context, LookupOrCreateResource(context, "tally", &tally));
  SetScalar(context, ++tally->count);
  if (tally->count == 2) OP_REQUIRES_OK(context, DeleteResource<Tally>(context, "tally"));
}

REGISTER_OP("Later").Input("x: int32[]").Output("y: int32[]");
class LaterOp : public AsyncOpKernel {
 public:
  using AsyncOpKernel::AsyncOpKernel;
  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    std::thread([context, done] {
      SetScalar(context, -context->input(0).scalar<int32>()());
      done();
    }).detach();
  }
};
REGISTER_KERNEL_BUILDER(Name("Later").Device(DEVICE_CPU), LaterOp);

// Names the device type of the kernel that was chosen.
REGISTER_OP("Chosen").Attr("T: type").Output("device_type: string[]");
class ChosenOp : public OpKernel {
 public:
  explicit ChosenOp(OpKernelConstruction* c) : OpKernel(c), device_type_(c->device_type()) {}
  void Compute(OpKernelContext* context) override { SetScalar(context, device_type_); }

 private:
  string device_type_;
};
REGISTER_KERNEL_BUILDER(Name("Chosen").Device(DEVICE_CPU).TypeConstraint<float>("T"), ChosenOp);
REGISTER_KERNEL_BUILDER(Name("Chosen").Device(DEVICE_DEFAULT).TypeConstraint<bool>("T"), ChosenOp);

}  // namespace
