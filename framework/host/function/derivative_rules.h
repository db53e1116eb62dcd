// The gradient and the forward rule of a function's op, and of the ops for its derivatives. Each
// rule only emits other ops of the same family.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_RULES_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_RULES_H_

#include "framework/host/function/derivative_ops.h"
#include "framework/host/function/function_def.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// One op of a family.
struct FamilyMember {
  const OpFamily* family;
  Derivative derivative;

  // Whether the family has all the ops that this member's rule emits.
  bool has_gradient() const {
    return derivative.order + derivative.is_reverse <= Derivative::kHighestOrder;
  }
  bool has_forward_rule() const { return derivative.order < Derivative::kHighestOrder; }
};

// Each is the function of an OF_GradientDecl whose `user` is a FamilyMember.
OF_Status* EmitFunctionGradient(void* member, OF_GradientFrame* frame);
OF_Status* EmitFunctionTangent(void* member, OF_GradientFrame* frame);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_RULES_H_
