// An op that lets a test watch, slow down and break a step in another process.

#include <unistd.h>

#include <cstdio>

#include "opforge/op.h"

#ifndef VERSION
#define VERSION 1
#endif

using namespace opforge;

REGISTER_OP("ClusterProbe")
    .Input("x: float[]")
    .Output("y: float[]")
    .Attr("log: string = '/dev/null'")
    .Attr("seconds: float = 0")
    .SetIsStateful()
    .Doc("Gives x * VERSION after some seconds, or fails if x is negative.");

class ProbeOp : public OpKernel {
 public:
  explicit ProbeOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("log", &log_));
    OP_REQUIRES_OK(context, context->GetAttr("seconds", &seconds_));
    Log("made");
  }
  ~ProbeOp() override { Log("freed"); }

  void Compute(OpKernelContext* context) override {
    Log("ran");
    usleep(static_cast<useconds_t>(seconds_ * 1e6));
    const float x = context->input(0).scalar<float>()();
    OP_REQUIRES(context, x >= 0, errors::OutOfRange("x is negative"));
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    y->scalar<float>()() = x * VERSION;
  }

 private:
  void Log(const char* event) const {
    if (FILE* file = std::fopen(log_.c_str(), "a")) {
      std::fprintf(file, "%s\n", event);
      std::fclose(file);
    }
  }

  std::string log_;
  float seconds_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("ClusterProbe").Device(DEVICE_CPU), ProbeOp);
