// The GPU kernels of an op, written with TensorFlow's helpers for CUDA.

#if GOOGLE_CUDA
#define EIGEN_USE_GPU

#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/util/gpu_kernel_helper.h"

namespace tensorflow {

template <typename T>
__global__ void SumKernel(int count, const T* x, T* sum) {
  CUDA_1D_KERNEL_LOOP(i, count) GpuAtomicAdd(sum, ldg(x + i));
}

__global__ void LargestKernel(Gpu2DLaunchConfig config, const float* x, float* largest) {
  GPU_AXIS_KERNEL_LOOP(i, config.virtual_thread_count.x, X) {
    CudaAtomicMax(largest, GpuShuffleXorSync(kCudaWarpAll, x[i], 1));
  }
}

void Largest(const Eigen::GpuDevice& device, TTypes<float>::Flat x, float* largest) {
  x.device(device) = x.abs();
  const Gpu2DLaunchConfig config = GetGpu2DLaunchConfig(x.size(), 1, device);
  LargestKernel<<<config.block_count, config.thread_per_block, 0, device.stream()>>>(
      config, x.data(), largest);
}

template <typename T>
class GpuTotalOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat<T>();
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &output));
    T* sum = output->flat<T>().data();
    const Eigen::GpuDevice& device = context->eigen_device<Eigen::GpuDevice>();
    OP_REQUIRES_OK(context, GpuLaunchKernel(SetZero<T>, 1, 1, 0, GetGpuStream(context), 1, sum));
    const CudaLaunchConfig config = GetCudaLaunchConfig(x.size(), device, SumKernel<T>, 0, 0);
    OP_REQUIRES_OK(context,
                   GpuLaunchKernel(SumKernel<T>, config.block_count, config.thread_per_block, 0,
                                   device.stream(), x.size(), x.data(), sum));
  }
};

#define REGISTER(T) \
  REGISTER_KERNEL_BUILDER(Name("Total").Device(DEVICE_GPU).TypeConstraint<T>("T"), GpuTotalOp<T>);
TF_CALL_half(REGISTER) TF_CALL_double(REGISTER) TF_CALL_int64(REGISTER) TF_CALL_complex64(REGISTER);

}  // namespace tensorflow

#endif  // GOOGLE_CUDA
