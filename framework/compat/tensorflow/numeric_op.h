// Bases for kernels that work element by element.

#ifndef OPFORGE_COMPAT_NUMERIC_OP_H_
#define OPFORGE_COMPAT_NUMERIC_OP_H_

#include "opforge/compat/op_kernel.h"

namespace tensorflow {

template <typename T>
class UnaryOp : public OpKernel {
 public:
  explicit UnaryOp(OpKernelConstruction* context) : OpKernel(context) {
    constexpr DataType kType = DataTypeToEnum<T>::value;
    OP_REQUIRES_OK(context, context->MatchSignature({kType}, {kType}));
  }
};

template <typename T>
class BinaryOp : public OpKernel {
 public:
  explicit BinaryOp(OpKernelConstruction* context) : OpKernel(context) {
    constexpr DataType kType = DataTypeToEnum<T>::value;
    OP_REQUIRES_OK(context, context->MatchSignature({kType, kType}, {kType}));
  }
};

// Calls the child's `Operate(context, input, output)`. The output may be the input's memory.
template <typename T, typename Child>
class UnaryElementWiseOp : public UnaryOp<T> {
 public:
  using UnaryOp<T>::UnaryOp;

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->forward_input_or_allocate_output({0}, 0, x.shape(), &y));
    static_cast<Child*>(this)->Operate(context, x, y);
  }
};

// Calls the child's `Operate<rank>(context, a, b, output)`, for inputs of one shape.
template <typename T, typename Child>
class BinaryElementWiseOp : public BinaryOp<T> {
 public:
  using BinaryOp<T>::BinaryOp;

  void Compute(OpKernelContext* context) override {
    if (!context->ValidateInputsAreSameShape(this)) return;
    const Tensor& a = context->input(0);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->forward_input_or_allocate_output({0, 1}, 0, a.shape(), &y));
    OperateAtRank<0>(context, a, context->input(1), y);
  }

 private:
  template <int kRank>
  void OperateAtRank(OpKernelContext* context, const Tensor& a, const Tensor& b, Tensor* y) {
    if (a.dims() == kRank) {
      static_cast<Child*>(this)->template Operate<kRank>(context, a, b, y);
    } else if constexpr (kRank < 8) {
      OperateAtRank<kRank + 1>(context, a, b, y);
    } else {
      context->SetStatus(errors::InvalidArgument("the rank must be at most 8, not ", a.dims()));
    }
  }
};

namespace functor {

template <typename Device, typename T>
struct SetZeroFunctor {
  void operator()(const Device& device, typename TTypes<T>::Flat out) {
    out.device(device) = out.constant(T());
  }
};

template <typename Device, typename T>
struct SetOneFunctor {
  void operator()(const Device& device, typename TTypes<T>::Flat out) {
    out.device(device) = out.constant(T(1));
  }
};

template <typename Device, typename T>
struct FillFunctor {
  void operator()(const Device& device, typename TTypes<T>::Flat out,
                  typename TTypes<T>::ConstScalar value) {
    out.device(device) = out.constant(value());
  }
};

}  // namespace functor
}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_NUMERIC_OP_H_
