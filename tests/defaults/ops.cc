// Ops whose results would show it if a host let anything but their inputs and state decide them.

#include <sched.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "../interop/conformance/kernel.h"
#include "opforge/op.h"

using namespace opforge;

namespace {

// Runs `work(i)` for each index. Each takes long enough that every thread of the pool gets some.
template <typename Work>
void OnAllThreads(OpKernelContext* c, int64 count, Work work) {
  c->ParallelFor(count, 1'000'000'000, [&](int64 begin, int64 end) {
    for (int64 i = begin; i < end; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      work(i);
    }
  });
}

REGISTER_OP("HalveInParallel").Input("x: float[N]").Output("y: float[N]");
KERNEL(HalveInParallel) {
  const auto x = c->input(0).flat<float>();
  auto y = Allocate(c, 0)->flat<float>();
  OnAllThreads(c, x.size(), [&](int64 i) { y(i) = x(i) / 2; });
}

// For each piece of work, the thread that did it, and how many CPUs that thread may use.
REGISTER_OP("Workers").Output("thread: int64[64]").Output("cpus: int32[64]").SetIsStateful();
KERNEL(Workers) {
  auto threads = Allocate(c, 0)->flat<int64>();
  auto counts = Allocate(c, 1)->flat<int32>();
  OnAllThreads(c, threads.size(), [&](int64 i) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof(cpus), &cpus);
    threads(i) = static_cast<int64>(std::hash<std::thread::id>()(std::this_thread::get_id()));
    counts(i) = CPU_COUNT(&cpus);
  });
}

// Never clears its output, and leaves the odd elements alone.
REGISTER_OP("AddToEvens").Input("x: float[N]").Output("y: float[N]");
KERNEL(AddToEvens) {
  const auto x = c->input(0).flat<float>();
  auto y = Allocate(c, 0)->flat<float>();
  for (int64 i = 0; i < x.size(); i += 2) y(i) += x(i);
}

REGISTER_OP("Times").Attr("factor: float").Input("x: float[...]").Output("y: float[...]");
struct TimesOp : OpKernel {
  explicit TimesOp(OpKernelConstruction* c) : OpKernel(c) {
    OP_REQUIRES_OK(c, c->GetAttr("factor", &factor));
  }
  void Compute(OpKernelContext* c) override {
    const auto x = c->input(0).flat<float>();
    auto y = Allocate(c, 0)->flat<float>();
    for (int64 i = 0; i < x.size(); ++i) y(i) = factor * x(i);
  }
  float factor = 0;
};
REGISTER_KERNEL_BUILDER(Name("Times").Device(DEVICE_CPU), TimesOp);

// Keeps its input, and gives the one before.
REGISTER_OP("Delay").Input("x: float[...]").Output("y: float[...]").SetIsStateful();
struct DelayOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override {
    c->set_output(0, is_first ? c->input(0) : kept);
    kept = c->input(0);
    is_first = false;
  }
  Tensor kept;
  bool is_first = true;
};
REGISTER_KERNEL_BUILDER(Name("Delay").Device(DEVICE_CPU), DelayOp);

// Each kernel object counts its own calls, from 1.
struct TicketOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override { Allocate(c, 0)->scalar<float>()() = ++calls; }
  std::atomic<int> calls = 0;
};
REGISTER_OP("Ticket").Attr("id: int = 0").Input("x: float").Output("y: float[]").SetIsStateful();
REGISTER_KERNEL_BUILDER(Name("Ticket").Device(DEVICE_CPU), TicketOp);
REGISTER_OP_NO_GRADIENT("Ticket");
REGISTER_OP("TableTicket")
    .Attr("table: tensor")
    .Input("x: float")
    .Output("y: float[]")
    .SetIsStateful();
REGISTER_KERNEL_BUILDER(Name("TableTicket").Device(DEVICE_CPU), TicketOp);

// Gives the positive elements.
REGISTER_OP("Keep").Input("x: float[N]").Output("y: float[?]");
KERNEL(Keep) {
  const auto x = c->input(0).flat<float>();
  int64 count = 0;
  for (const float element : x) count += element > 0 ? 1 : 0;
  Tensor* y = nullptr;
  OP_REQUIRES_OK(c, c->allocate_output(0, {count}, &y));
  count = 0;
  for (const float element : x) {
    if (element > 0) y->flat<float>()(count++) = element;
  }
}
REGISTER_OP("KeepGrad").Input("x: float[N]").Input("dy: float[?]").Output("dx: float[N]");
KERNEL(KeepGrad) {
  const auto x = c->input(0).flat<float>();
  auto dx = Allocate(c, 0)->flat<float>();
  int64 next = 0;
  for (int64 i = 0; i < x.size(); ++i) dx(i) = x(i) > 0 ? c->input(1).flat<float>()(next++) : 0;
}
REGISTER_OP_GRADIENT("Keep", [](GradientContext* c) {
  return c->Op("KeepGrad", {c->input(0), c->grad()});
});

REGISTER_OP("Refuse").Input("x: float").Output("y: float");
KERNEL(Refuse) { c->SetStatus(errors::InvalidArgument("the sample is spoilt")); }

REGISTER_OP("AsTypes")
    .Attr("types: list(type) = [DT_DOUBLE]")
    .Input("xs: types")
    .Output("ys: types");
KERNEL(AsTypes) {
  for (int i = 0; i < c->num_inputs(); ++i) c->set_output(i, c->input(i));
}

}  // namespace
