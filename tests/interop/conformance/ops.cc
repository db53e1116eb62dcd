// The conformance suite's ops for types, shapes, lists, failures and state.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <stdexcept>

#include "kernel.h"
#include "opforge/op.h"

using namespace opforge;

namespace {

REGISTER_OP("Mirror")
    .Attr("T: type")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .Doc("Reverses the order of the elements.");
KERNEL(Mirror) {
  const Tensor& x = c->input(0);
  Tensor* y = Allocate(c, 0);
  if (x.dtype() == DT_STRING) {
    const auto texts = x.flat<string>();
    std::reverse_copy(texts.begin(), texts.end(), y->flat<string>().begin());
    return;
  }
  const int64 size = DataTypeSize(x.dtype()), count = x.NumElements();
  for (int64 i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(y->abi().data) + i * size,
                x.tensor_data().data() + (count - 1 - i) * size, size);
  }
}

REGISTER_OP("PassThrough").Input("x: float[...]").Output("y: float[...]").Output("z: float[...]");
KERNEL(PassThrough) {
  c->set_output(0, c->input(0));
  c->set_output(1, c->input(0));
}

REGISTER_OP("Scribble")
    .Input("x: float[...]")
    .Output("y: float[...]")
    .Doc("Adds 1 by writing to its input, as old ops do.");
KERNEL(Scribble) {
  Tensor x = c->input(0);
  for (float& element : x.flat<float>()) element += 1;
  c->set_output(0, x);
}

REGISTER_OP("Addresses")
    .Input("x: float")
    .Output("addresses: uint8[16]")
    .Doc("Gives the addresses of its input and of its output.");
KERNEL(Addresses) {
  uint8* out = Allocate(c, 0)->flat<uint8>().data();
  const void* addresses[] = {c->input(0).tensor_data().data(), out};
  std::memcpy(out, addresses, sizeof(addresses));
}

REGISTER_OP("EveryOther").Input("x: float[N, C]").Output("y: float[(N + 1) / 2, C]");
KERNEL(EveryOther) {
  const auto x = c->input(0).matrix<float>();
  const auto y = Allocate(c, 0)->matrix<float>();
  for (int64 i = 0; i < y.dimension(0); ++i) {
    for (int64 j = 0; j < y.dimension(1); ++j) y(i, j) = x(2 * i, j);
  }
}

REGISTER_OP("Positives").Input("x: float[N]").Output("kept: float[?]");
KERNEL(Positives) {
  const auto x = c->input(0).vec<float>();
  const auto is_positive = [](float element) { return element > 0; };
  Tensor* kept = nullptr;
  OP_REQUIRES_OK(c, c->allocate_output(0, {std::count_if(x.begin(), x.end(), is_positive)}, &kept));
  std::copy_if(x.begin(), x.end(), kept->flat<float>().begin(), is_positive);
}

REGISTER_OP("Shapeless").Input("x: float").Output("y: float").Doc("Has no shape rule.");
KERNEL(Shapeless) { c->set_output(0, c->input(0)); }

REGISTER_OP("CountUp")
    .Attr("dtype: {float, int32} = DT_INT32")
    .Attr("count: int")
    .Output("numbers: dtype[count]")
    .Doc("Has no input, and an attr gives its output's type.");
KERNEL(CountUp) {
  Tensor* numbers = Allocate(c, 0);
  for (int32 i = 0; i < numbers->NumElements(); ++i) {
    if (numbers->dtype() == DT_INT32) numbers->flat<int32>()(i) = i;
    if (numbers->dtype() == DT_FLOAT) numbers->flat<float>()(i) = static_cast<float>(i);
  }
}

REGISTER_OP("Multiples").Attr("N: int >= 1").Input("x: int32[...]").Output("ys: N * int32[...]");
KERNEL(Multiples) {
  const auto x = c->input(0).flat<int32>();
  for (int k = 0; k < c->num_outputs(); ++k) {
    const auto y = Allocate(c, k)->flat<int32>();
    for (int64 i = 0; i < x.size(); ++i) y(i) = (k + 1) * x(i);
  }
}

REGISTER_OP("Echo")
    .Attr("Types: list(type)")
    .Input("xs: Types")
    .Output("ys: Types")
    .SetShapeFn([](InferenceContext* c) {
      for (int i = 0; i < c->num_inputs(); ++i) c->set_output(i, c->input(i));
      return OkStatus();
    });
KERNEL(Echo) {
  for (int i = 0; i < c->num_inputs(); ++i) c->set_output(i, c->input(i));
}

REGISTER_OP("SquareInParallel").Input("x: int32[N]").Output("y: int32[N]");
KERNEL(SquareInParallel) {
  const auto x = c->input(0).vec<int32>();
  const auto y = Allocate(c, 0)->vec<int32>();
  c->ParallelFor(x.size(), /*unit_cost=*/10000, [&](int64 begin, int64 end) {
    for (int64 i = begin; i < end; ++i) y(i) = x(i) * x(i);
  });
}

REGISTER_OP("Misbehave").Input("how: int32[]").Output("y: int32[]");
KERNEL(Misbehave) {
  const int32 how = c->input(0).scalar<int32>()();
  OP_REQUIRES(c, how != 1, errors::InvalidArgument("refused on purpose"));
  if (how == 2) throw std::runtime_error("thrown on purpose");
  OP_REQUIRES(c, how != 4, errors::NotFound("no word é€😀 \xff \xe2\x82 \xed\xa0\x80 \xe0\x80\x80"));
  if (how != 3) Allocate(c, 0)->scalar<int32>()() = how;
}

class CountCallsOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override { Allocate(c, 0)->scalar<int32>()() = ++calls_; }

 private:
  std::atomic<int32> calls_ = 0;
};
REGISTER_OP("CountCalls")
    .Attr("tag: string")
    .Input("x: float")
    .Output("calls: int32[]")
    .SetIsStateful();
REGISTER_KERNEL_BUILDER(Name("CountCalls").Device(DEVICE_CPU), CountCallsOp);

REGISTER_OP("Shout").Input("text: string[...]").Output("loud: string[...]");
KERNEL(Shout) {
  const auto text = c->input(0).flat<string>();
  const auto loud = Allocate(c, 0)->flat<string>();
  for (int64 i = 0; i < text.size(); ++i) loud(i) = text(i) + "!";
}

REGISTER_OP("TakesRef").Input("variable: Ref(float)").Output("y: float");
REGISTER_OP("GivesResource").Input("x: float").Output("handle: resource");

}  // namespace
