// Shorthand for the conformance suite's kernels.

#ifndef OPFORGE_TESTS_INTEROP_CONFORMANCE_KERNEL_H_
#define OPFORGE_TESTS_INTEROP_CONFORMANCE_KERNEL_H_

#include "opforge/op.h"

// Starts the body of an op's Compute, whose context is `c`.
#define KERNEL(op)                                               \
  struct op##Op : opforge::OpKernel {                            \
    using OpKernel::OpKernel;                                    \
    void Compute(opforge::OpKernelContext* c) override;          \
  };                                                             \
  REGISTER_KERNEL_BUILDER(Name(#op).Device(DEVICE_CPU), op##Op); \
  void op##Op::Compute(opforge::OpKernelContext* c)

// An output with the shape that its spec gives it.
inline opforge::Tensor* Allocate(opforge::OpKernelContext* c, int index) {
  opforge::Tensor* output = nullptr;
  const opforge::Status status = c->allocate_output(index, &output);
  if (!status.ok()) throw opforge::Error(status);
  return output;
}

#endif  // OPFORGE_TESTS_INTEROP_CONFORMANCE_KERNEL_H_
