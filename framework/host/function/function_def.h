// FunctionDef: a function that a plugin offers in place of an op's kernels, and its derivatives.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_DEF_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_DEF_H_

#include <string>
#include <vector>

#include "framework/host/registry/op.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// One of the things that a function's bodies compute. See OF_FunctionBody.
struct Derivative {
  static constexpr int kHighestOrder = 2;

  int order = 0;
  bool is_reverse = false;

  // Whether this is the function itself.
  bool is_value() const { return order == 0 && !is_reverse; }
};

struct FunctionDef {
  std::string name;
  KernelDef
      kernel;  // The op, the device, the priority and the source of each kernel that it makes.
  std::vector<OF_FunctionParameter> parameters;
  std::vector<OF_FunctionBody> bodies;

  // Returns the body that computes in `dtype`, or null.
  const OF_FunctionBody* FindBody(Derivative derivative, DataType dtype) const;
};

inline bool IsT(const OF_FunctionParameter& parameter) { return parameter.dtype == OF_INVALID; }
inline bool IsOutput(const OF_FunctionParameter& parameter) {
  return (parameter.flags & OF_PARAMETER_OUTPUT) != 0;
}

// The caller must have validated the pointers in the statement of `decl`.
Status ParseFunction(const OF_FunctionDecl& decl, FunctionDef* function);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_DEF_H_
