// The ops that compute a function's derivatives. For an op F they are:
//
//   FGrad           The gradient of F.
//   FTangent        The derivative of F in one direction.
//   FGradTangent    The gradient of FTangent, which is a product of the Hessian with a vector.
//   FTangent2       The derivative of F in two directions.
//   FGradTangent2   The gradient of FTangent2.
//
// Each of these ops has F's attrs. It takes F's inputs, and then a tangent of each variable for
// each direction. A gradient op then takes the gradient of each result. Variables are F's
// floating-point inputs, and results are its floating-point outputs.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_OPS_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_OPS_H_

#include <string>
#include <vector>

#include "framework/host/function/function_def.h"
#include "framework/host/spec/op_def.h"

namespace opforge::host {

inline constexpr Derivative kDerivatives[] = {
    {0, true}, {1, false}, {1, true}, {2, false}, {2, true}};

// An op that a function serves, together with the ops for its derivatives.
class OpFamily {
 public:
  // The op must have passed CheckSignature.
  explicit OpFamily(OpDef op);

  const OpDef& op() const { return op_; }
  // Indices into the op's inputs, and into its outputs.
  const std::vector<int>& variables() const { return variables_; }
  const std::vector<int>& results() const { return results_; }

  // Whether a caller chooses which variables to differentiate. The tangents are then optional, and
  // each variable's gradient is a list, whose length of 0 or 1 is the attr WantsName(variable).
  bool has_choice() const;
  std::string WantsName(int variable) const;

  // Return the index of a tangent, or of a result's gradient, among the inputs of a derivative's
  // op.
  int TangentInput(int direction, int variable) const;
  int GradientInput(Derivative derivative, int result) const;

  std::string NameOf(Derivative derivative) const;
  Status Define(Derivative derivative, OpDef* defined) const;

 private:
  std::string FreshName(std::string name) const;
  std::string Like(const ArgDef& argument, const std::string& prefix, const std::string& words,
                   bool is_input) const;
  std::string Summary(Derivative derivative) const;

  const OpDef op_;
  std::vector<int> variables_;
  std::vector<int> results_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVATIVE_OPS_H_
