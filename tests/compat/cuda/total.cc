// The interface and the CPU kernel of the op in total.cu.cc.

#include "tensorflow/core/framework/op_kernel.h"

namespace tensorflow {

class TotalOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat<double>();
    context->set_output(0, Tensor(std::accumulate(x.data(), x.data() + x.size(), 0.0)));
  }
};

REGISTER_OP("Total").Input("x: T").Output("sum: T").Attr("T: numbertype");
REGISTER_KERNEL_BUILDER(Name("Total").Device(DEVICE_CPU).TypeConstraint<double>("T"), TotalOp);

// Without EIGEN_USE_GPU, as in a file that only hands the device to a functor.
const Eigen::GpuDevice& DeviceOf(OpKernelContext* context) { return context->eigen_gpu_device(); }

}  // namespace tensorflow
