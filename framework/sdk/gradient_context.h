// GradientContext: what a gradient function reads, and how it applies ops.

#ifndef OPFORGE_SDK_GRADIENT_CONTEXT_H_
#define OPFORGE_SDK_GRADIENT_CONTEXT_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "opforge/base/exception.h"
#include "opforge/sdk/emitted_attr.h"
#include "opforge/sdk/gradient_value.h"
#include "opforge/sdk/node_info.h"

namespace opforge {

// A gradient function computes nothing itself: the host records the ops, and keeps only those that
// a wanted gradient needs. A mistake throws an Error, which fails the request for the gradient.
class GradientContext : public NodeInfo {
  using Arguments = std::initializer_list<detail::EmittedArgument>;

 public:
  // Wraps the host's frame, which it borrows. The SDK makes the context for a gradient function.
  explicit GradientContext(OF_GradientFrame* frame) : NodeInfo(frame->node), frame_(frame) {}

  // input() and output() return one tensor of the forward pass, and inputs() and outputs() return
  // all of them.
  Value input(int index) const { return inputs()[CheckedInput(index)]; }
  Value output(int index) const { return outputs()[CheckedOutput(index)]; }
  Values inputs() const { return Values({frame_->inputs, num_inputs()}); }
  Values outputs() const { return Values({frame_->outputs, num_outputs()}); }

  // Returns the gradient with respect to an output, or zeros if the result does not use the output.
  Value grad(int index = 0) const {
    return has_grad(index) ? Value(frame_->output_gradients[index])
                           : Op("ZerosLike", {output(index)});
  }
  // Returns whether the result uses this output, so that a gradient arrives at it.
  bool has_grad(int index) const {
    return frame_->output_gradients[CheckedOutput(index)] != nullptr;
  }
  // Returns whether an input's gradient is wanted. An unwanted gradient may be left empty.
  bool needs_grad(int index) const { return frame_->needs_gradient[CheckedInput(index)] != 0; }

  // Returns one of the node's attrs, as any type that GetAttr reads.
  template <typename T>
  T attr(std::string_view name) const {
    T value{};
    detail::ThrowIfFailed(GetAttr(name, &value).Release());
    return value;
  }

  // Applies an op, as in Op("MatMul", {a, b}, {{"transpose_b", true}}). The op is looked up in this
  // library first, and then in all others. Give a list argument as a vector of Values.
  Values Op(std::string_view op, Arguments arguments) const {
    return Emit(op, arguments.begin(), arguments.size(), nullptr, 0, false);
  }
  template <size_t kCount>
  Values Op(std::string_view op, Arguments arguments,
            const detail::EmittedAttr (&attrs)[kCount]) const {
    return Emit(op, arguments, attrs, false);
  }

  // Does what Op does, but an attr that is not given is copied from the node's attr of that name.
  Values CompanionOp(std::string_view op, Span<detail::EmittedArgument> arguments) const {
    return Emit(op, arguments.data(), arguments.size(), nullptr, 0, true);
  }
  template <size_t kCount>
  Values CompanionOp(std::string_view op, Arguments arguments,
                     const detail::EmittedAttr (&attrs)[kCount]) const {
    return Emit(op, arguments, attrs, true);
  }

  // Returns a constant that holds a copy of the tensor.
  Value Constant(const Tensor& tensor) const {
    const OF_Value* value = nullptr;
    detail::ThrowIfFailed(host().emit_constant(frame_, &tensor.abi(), &value));
    return Value(value);
  }
  // Returns a scalar constant of the given type.
  Value Scalar(double number, DataType dtype) const {
    auto narrow = static_cast<float>(number);
    OF_Tensor scalar = {};
    scalar.dtype = dtype == DT_FLOAT ? DT_FLOAT : DT_DOUBLE;
    scalar.data = dtype == DT_FLOAT ? static_cast<void*>(&narrow) : &number;
    const Value value = Constant(Tensor::FromAbi(scalar));
    return scalar.dtype == dtype ? value : Op("Cast", {value}, {{"DstT", dtype}});
  }

 private:
  int CheckedInput(int index) const {
    detail::CheckIndex("input", index, num_inputs());
    return index;
  }
  int CheckedOutput(int index) const {
    detail::CheckIndex("output", index, num_outputs());
    return index;
  }

  template <size_t kCount>
  Values Emit(std::string_view op, Arguments arguments, const detail::EmittedAttr (&attrs)[kCount],
              bool inherit) const {
    OF_Attr abi[kCount];
    for (size_t i = 0; i < kCount; ++i) abi[i] = attrs[i].abi(host());
    return Emit(op, arguments.begin(), arguments.size(), abi, kCount, inherit);
  }
  __attribute__((noinline)) Values Emit(std::string_view op, const OF_Values* arguments,
                                        size_t num_arguments, const OF_Attr* attrs,
                                        int32_t num_attrs, bool inherit) const {
    OF_Values results = {};
    detail::ThrowIfFailed(host().emit_op(frame_, detail::ToAbi(op), arguments,
                                         static_cast<int32_t>(num_arguments), attrs, num_attrs,
                                         inherit, &results));
    return Values(results);
  }

  OF_GradientFrame* frame_;
};

// The operators apply standard ops, which broadcast. A number takes the type of the other operand.
#define OPFORGE_DEFINE_OPERATOR(symbol, op)                              \
  inline Value operator symbol(Value a, Value b) {                       \
    return GradientContext(a.abi().frame).Op(op, {a, b});                \
  }                                                                      \
  inline Value operator symbol(Value a, double b) {                      \
    return a symbol GradientContext(a.abi().frame).Scalar(b, a.dtype()); \
  }                                                                      \
  inline Value operator symbol(double a, Value b) {                      \
    return GradientContext(b.abi().frame).Scalar(a, b.dtype()) symbol b; \
  }

// Adds by the op AddV2, which broadcasts.
OPFORGE_DEFINE_OPERATOR(+, "AddV2")
// Subtracts by the op Sub, which broadcasts.
OPFORGE_DEFINE_OPERATOR(-, "Sub")
// Multiplies element by element, by the op Mul, which broadcasts.
OPFORGE_DEFINE_OPERATOR(*, "Mul")
// Divides by the op RealDiv, which broadcasts.
OPFORGE_DEFINE_OPERATOR(/, "RealDiv")

#undef OPFORGE_DEFINE_OPERATOR

// Negates each element, by the op Neg.
inline Value operator-(Value a) { return GradientContext(a.abi().frame).Op("Neg", {a}); }

}  // namespace opforge

#endif  // OPFORGE_SDK_GRADIENT_CONTEXT_H_
