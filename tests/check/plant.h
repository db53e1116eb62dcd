// The shortest way to write a test op: PLANT(Name) { ... } is its CPU kernel, with the context `c`.

#ifndef OPFORGE_TESTS_CHECK_PLANT_H_
#define OPFORGE_TESTS_CHECK_PLANT_H_

#include "opforge/op.h"

using namespace opforge;

template <void (*kCompute)(OpKernelContext*)>
class FunctionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { kCompute(context); }
};

#define PLANT(op)                                                                           \
  void op(OpKernelContext*);                                                                \
  REGISTER_KERNEL_BUILDER(Name(#op).Device(DEVICE_CPU).WritesAllOutputs(), FunctionOp<op>); \
  void op(OpKernelContext* c)

#define REGISTER_UNARY(op) REGISTER_OP(op).Input("x: float[N]").Output("y: float[N]")

template <typename T = float>
const T* In(OpKernelContext* c, int index = 0) {
  return c->input(index).flat<T>().data();
}

template <typename T = float>
T* Out(OpKernelContext* c, const TensorShape& shape) {
  Tensor* output = nullptr;
  const Status status = c->allocate_output(0, shape, &output);
  if (!status.ok()) throw Error(status);
  return output->flat<T>().data();
}

// With the shape of input `like`.
template <typename T = float>
T* Out(OpKernelContext* c, int like = 0) {
  return Out<T>(c, c->input(like).shape());
}

inline int64 Count(OpKernelContext* c, int index = 0) { return c->input(index).NumElements(); }

template <typename T>
T Attr(OpKernelContext* c, const char* name) {
  T value{};
  c->op_kernel().GetAttr(name, &value).IgnoreError();
  return value;
}

#endif  // OPFORGE_TESTS_CHECK_PLANT_H_
