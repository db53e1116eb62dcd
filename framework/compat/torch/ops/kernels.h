// Declaring the kernels and the further ops through which an extension's functions are called.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_KERNELS_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_KERNELS_H_

#include <string>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/ops/function.h"
#include "opforge/op.h"

namespace opforge::aten {

// Declares the kernels of the function's own op.
void DeclareKernels(const Function& function);

// Declares the op "Autograd>NAME" as the gradient of the function's op. `statement` is the spec of
// the function's op.
void DeclareGradient(const Function& function, const OF_Statement& statement);

// Declares the op "Extension>NAME", through which Python calls any of the functions as C++ would.
void DeclarePythonOp();

// Infers an op's shapes by running the Meta kernel of its function. `user` points to the Function.
OF_Status* InferShapesWithMeta(void* user, OF_ShapeFrame* frame);

// A kernel in which a failed TORCH_CHECK is an invalid argument.
class CheckedKernel : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) final {
    try {
      Run(context);
    } catch (const at::Error& error) {
      context->SetStatus(Status(error::INVALID_ARGUMENT, error.what()));
    }
  }

 private:
  virtual void Run(OpKernelContext* context) = 0;
};

// Registers the kernel for the CPU, and for the GPU if the plugin has a CUDA source.
template <typename Kernel>
void Register(const std::string& op, Place place, std::initializer_list<const char*> on_cpu = {}) {
  Name(op).Device(DEVICE_CPU).WritesAllOutputs().Register<Kernel>(place.file, place.line);
  if (Gpu() == nullptr) return;
  Name builder(op);
  for (const char* argument : on_cpu) builder.HostMemory(argument);
  builder.Device(DEVICE_GPU).WritesAllOutputs().Register<Kernel>(place.file, place.line);
}

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_KERNELS_H_
