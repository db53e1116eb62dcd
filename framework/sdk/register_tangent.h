// REGISTER_OP_TANGENT: an op's forward rule, which computes the outputs' tangents from the inputs'
// tangents. Forward-mode differentiation needs this rule. An op that is made with REGISTER_FUNCTION
// already has it.
//
//   REGISTER_OP_TANGENT("Cube", [](TangentContext* c) {
//     return 3 * c->input(0) * c->input(0) * c->tangent();
//   });

#ifndef OPFORGE_SDK_REGISTER_TANGENT_H_
#define OPFORGE_SDK_REGISTER_TANGENT_H_

#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/exception.h"
#include "opforge/sdk/declaration.h"
#include "opforge/sdk/gradient_context.h"

namespace opforge {

// What a forward rule returns: for each output tensor, its tangent, or {} for none. It may also
// return the Values of an op, or one Value if there is one output.
using Tangents = std::vector<Value>;

// A forward rule reads the node and applies ops as a gradient function does.
class TangentContext : public GradientContext {
 public:
  // Wraps the host's frame, which it borrows. The SDK makes the context for a forward rule.
  explicit TangentContext(OF_GradientFrame* frame)
      : GradientContext(frame), tangents_(frame->input_tangents) {}

  // Returns an input's tangent: zeros if the input is held fixed, and an empty Value if the input
  // is left out.
  Value tangent(int index = 0) const {
    if (has_tangent(index) || !has_input(index)) return Value(tangents_[index]);
    return Op("ZerosLike", {input(index)});
  }
  // Returns whether an input has a tangent, that is, whether it is not held fixed.
  bool has_tangent(int index) const {
    detail::CheckIndex("input", index, num_inputs());
    return tangents_[index] != nullptr;
  }

 private:
  // No gradient arrives in forward mode.
  using GradientContext::grad;
  using GradientContext::has_grad;
  using GradientContext::needs_grad;

  const OF_Value* const* tangents_;
};

namespace detail {

template <typename Function>
OPFORGE_HIDDEN OPFORGE_COLD OF_Status* ApplyForwardRule(void* function, OF_GradientFrame* frame) {
  return Guard([&] {
    TangentContext context(frame);
    const auto tangents = (*static_cast<Function*>(function))(&context);
    return Status::Adopt(frame->node->host->return_gradients(frame, EmittedArgument(tangents)));
  });
}

template <typename Function>
OPFORGE_HIDDEN bool DeclareTangent(std::string_view op, const char* file, int line,
                                   Function function) {
  OF_GradientDecl decl = {};
  decl.statement = {KeepText(ToAbi(op)), ToAbi(file), line, 0, nullptr};
  void* kept = Keep(nullptr, sizeof(Function));
  if (kept != nullptr) decl.user = new (kept) Function(std::move(function));
  decl.differentiate = &ApplyForwardRule<Function>;
  NeedLevel(2);
  return Declare(manifest.tangents, decl);
}

}  // namespace detail
}  // namespace opforge

// Registers an op's forward rule, whose signature is `Tangents(TangentContext*)`.
#define REGISTER_OP_TANGENT(op, ...) \
  OPFORGE_AT_LOAD ::opforge::detail::DeclareTangent(op, __FILE__, __LINE__, __VA_ARGS__)

#endif  // OPFORGE_SDK_REGISTER_TANGENT_H_
