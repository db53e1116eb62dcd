// My on a GPU. Build it together with my_op.cc, which defines the op.

#include <iostream>

#include "opforge/cuda.h"

using namespace opforge;

struct Twice {
  __host__ __device__ void operator()(int64 i, const int32* a, int32* b, bool* overflow) const {
    const int64 twice = int64{2} * a[i];
    b[i] = static_cast<int32>(twice);
    if (b[i] != twice) *overflow = true;
  }
};

class MyGpuOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const auto msg = context->input(0).flat<string>();
    OP_REQUIRES(context, msg.size() > 0, errors::InvalidArgument("msg must not be empty"));
    std::cout << msg(0) << '\n' << std::flush;

    const Tensor& a = context->input(1);
    Tensor flag, *b = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, a.shape(), &b));
    OP_REQUIRES_OK(context, context->allocate_temp(DT_BOOL, TensorShape(), &flag));
    const cudaStream_t stream = cuda::Stream(context);
    OP_REQUIRES_OK(context, cuda::Check(cudaMemsetAsync(flag.data(), 0, 1, stream), "clearing"));
    OP_REQUIRES_OK(context, cuda::Launch(context, a.NumElements(), Twice(), a.flat<int32>().data(),
                                         b->flat<int32>().data(), flag.flat<bool>().data()));

    // A kernel waits only if it needs a result from the GPU, as this one needs the overflow flag.
    bool overflow = false;
    OP_REQUIRES_OK(context, cuda::Check(cudaMemcpyAsync(&overflow, flag.data(), 1,
                                                        cudaMemcpyDeviceToHost, stream),
                                        "copying"));
    OP_REQUIRES_OK(context, cuda::Check(cudaStreamSynchronize(stream), "doubling"));
    OP_REQUIRES(context, !overflow,
                errors::OutOfRange("twice an element of a does not fit in int32"));
  }
};

REGISTER_KERNEL_BUILDER(Name("My").Device(DEVICE_GPU).HostMemory("msg"), MyGpuOp);
