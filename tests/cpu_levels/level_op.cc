// An op that says which CPU level its code was compiled for.

#include <cstdio>

#include "opforge/op.h"

using namespace opforge;

#ifdef WITH_HELPER
extern "C" int Helper();
#else
static int Helper() { return 0; }
#endif

extern "C" __attribute__((visibility("default"))) int Level() {
#if defined(__AVX512F__)
  return 4;
#elif defined(__AVX2__)
  return 3;
#else
  return 1;
#endif
}

static const int kAnnounced = std::fprintf(stderr, "constructed\n");

REGISTER_OP("Level").Output("level: int32[]");

class LevelOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* level = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &level));
    level->scalar<int32>()() = Level() + Helper();
  }
};

REGISTER_KERNEL_BUILDER(Name("Level").Device(DEVICE_CPU), LevelOp);
