// Ops with kernels for the simulated GPU.

#include <cuda_runtime.h>  // The simulator's.

#include "opforge/cuda.h"
#include "plant.h"

namespace {

template <typename Function>
void OnGpu(OpKernelContext* c) {
  OP_REQUIRES_OK(c, cuda::Launch(c, Count(c), Function(), In<int16>(c), Out<int16>(c)));
}

#define REGISTER_ON_GPU(op, Function)                         \
  REGISTER_OP(op).Input("x: int16[N]").Output("y: int16[N]"); \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_GPU), FunctionOp<OnGpu<Function>>)

struct Add {
  __host__ __device__ void operator()(int64 i, const int16* x, int16* y) const {
    y[i] = static_cast<int16>(x[i] + x[i]);
  }
};

struct Shift {
  __host__ __device__ void operator()(int64 i, const int16* x, int16* y) const { y[i] = x[i] >> 1; }
};

REGISTER_ON_GPU("OnlyThere", Add);

REGISTER_ON_GPU("Twice", Add);
PLANT(Twice) {
  int16* y = Out<int16>(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = static_cast<int16>(2 * In<int16>(c)[i]);
}

// The planted bug: a shift rounds down, and a division towards zero.
REGISTER_ON_GPU("Halve", Shift);
PLANT(Halve) {
  int16* y = Out<int16>(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In<int16>(c)[i] / 2;
}

}  // namespace
