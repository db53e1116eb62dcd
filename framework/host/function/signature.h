// What an op's spec asks of a function's parameters, and the check that a function has them.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_SIGNATURE_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_SIGNATURE_H_

#include <vector>

#include "framework/host/function/function_def.h"
#include "framework/host/spec/op_def.h"
#include "opforge/base/status.h"

namespace opforge::host {

// Whether an argument has `...`, so that each element has its own part of the argument.
bool HasEllipsis(const ArgDef& argument);

// Whether an argument's types are floating-point, which makes it a T to the function.
bool IsFloating(const OpDef& op, const ArgDef& argument);

// The attrs that a function takes, in order.
std::vector<const AttrDef*> PassedAttrs(const OpDef& op);

// Fails if no function could serve the op, or if this function's parameters do not match the spec.
// The message then shows the spec, the required signature, and the function's signature.
Status CheckSignature(const FunctionDef& function, const OpDef& op);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_SIGNATURE_H_
