// Ops that show what a kernel was given, and on which terms it ran.

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <stdexcept>

#include "opforge/op.h"

namespace {

using namespace opforge;

template <void (*kCompute)(OpKernelContext*)>
class FunctionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { kCompute(context); }
};

#define CPU_KERNEL(op, function) \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU), FunctionOp<function>)

void Reply(OpKernelContext* context, int64 number) {
  Tensor* output = nullptr;
  OP_REQUIRES_OK(context, context->allocate_output(0, {}, &output));
  output->scalar<int64>()() = number;
}

int64 Attr(OpKernelContext* context, const char* name) {
  int64 value = 0;
  context->SetStatus(context->GetAttr(name, &value));
  return value;
}

void Echo(OpKernelContext* context) {
  for (int i = 0; i < context->num_inputs(); ++i) context->set_output(i, context->input(i));
}

REGISTER_OP("Echo").Input("x: T").Output("y: T").Attr("T: type");
REGISTER_OP("EchoReal").Input("x: T").Output("y: T").Attr("T: {half, double} = DT_DOUBLE");
REGISTER_OP("EchoTwo").Input("a: T").Input("b: T").Output("x: T").Output("y: T").Attr("T: type");
REGISTER_OP("EchoMixed").Input("x: Types").Output("y: Types").Attr("Types: list(type)");
CPU_KERNEL("Echo", Echo);
CPU_KERNEL("EchoReal", Echo);
CPU_KERNEL("EchoTwo", Echo);
CPU_KERNEL("EchoMixed", Echo);

void Address(OpKernelContext* context) {
  Reply(context, reinterpret_cast<intptr_t>(context->input(0).tensor_data().data()));
}
REGISTER_OP("Address").Input("x: T").Output("address: int64").Attr("T: type");
CPU_KERNEL("Address", Address);

void Fail(OpKernelContext* context) {
  const int64 code = Attr(context, "code");
  if (code == 0) throw std::runtime_error("boom");
  context->SetStatus(Status(static_cast<error::Code>(code), "as asked"));
}
REGISTER_OP("Fail").Attr("code: int").Output("never: int64");
CPU_KERNEL("Fail", Fail);

// Calls a C function of Python's, such as PyGILState_Check.
void Invoke(OpKernelContext* context) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Reply(context, reinterpret_cast<int (*)()>(Attr(context, "function"))());
}
REGISTER_OP("Invoke").Input("x: float").Attr("function: int").Output("result: int64");
CPU_KERNEL("Invoke", Invoke);

// Takes 10 ms and adds one. Given 0, it first presses Ctrl-C.
void Step(OpKernelContext* context) {
  const int64 count = context->input(0).scalar<int64>()();
  if (count == 0) kill(getpid(), SIGINT);
  usleep(10'000);
  Reply(context, count + 1);
}
REGISTER_OP("Step").Input("count: int64").Output("next: int64");
CPU_KERNEL("Step", Step);

// How many of two tasks saw the other one running, within half a minute.
void Rendezvous(OpKernelContext* context) {
  std::atomic<int> arrived = 0, met = 0;
  context->ParallelFor(2, int64{1} << 30, [&](int64, int64) {
    ++arrived;
    for (int i = 0; i < 30'000 && arrived < 2; ++i) usleep(1000);
    met += arrived == 2 ? 1 : 0;
  });
  Reply(context, met);
}
REGISTER_OP("Rendezvous").Output("met: int64");
CPU_KERNEL("Rendezvous", Rendezvous);

}  // namespace
