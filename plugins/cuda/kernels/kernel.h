// How the GPU kernels of the standard ops are declared.
//
// Each is a struct with the element types that it takes, and a function template that computes it
// and throws an Error to fail.

#ifndef OPFORGE_PLUGINS_CUDA_KERNELS_KERNEL_H_
#define OPFORGE_PLUGINS_CUDA_KERNELS_KERNEL_H_

#include "plugins/cuda/check.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::cuda {

using Floats = standard::WideFloats;
using Numbers = Floats::With<int32, int64>;

template <typename... Ts>
Span<DataType> ListOf(standard::TypeSet<Ts...> /*set*/) {
  static constexpr DataType kTypes[] = {DataTypeToEnum<Ts>::value...};
  return {kTypes, sizeof...(Ts)};
}

template <typename Op>
class TypedGpuOp : public OpKernel {
 public:
  explicit TypedGpuOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("T", &dtype_));
  }

  void Compute(OpKernelContext* context) override {
    Op::Types::Visit(dtype_, [&](auto zero) { Op::template Compute<decltype(zero)>(context); });
  }

 private:
  DataType dtype_ = DT_INVALID;
};

template <typename T>
T Attr(const OpKernelContext* context, std::string_view name) {
  T value{};
  Require(context->GetAttr(name, &value));
  return value;
}

}  // namespace opforge::cuda

// `builder` is Name(op), with any HostMemory.
#define OPFORGE_REGISTER_GPU(builder, ...)                                                \
  REGISTER_KERNEL_BUILDER(builder.Device(DEVICE_GPU)                                      \
                              .TypeConstraint("T", ListOf(typename __VA_ARGS__::Types())) \
                              .WritesAllOutputs(),                                        \
                          TypedGpuOp<__VA_ARGS__>)

#endif  // OPFORGE_PLUGINS_CUDA_KERNELS_KERNEL_H_
