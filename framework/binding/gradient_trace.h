// GradientTrace: the ops that one node's gradient function emits, checked and recorded without a
// graph. A graph turns the steps into nodes; a framework's autograd can keep a trace and run its
// steps.

#ifndef OPFORGE_FRAMEWORK_BINDING_GRADIENT_TRACE_H_
#define OPFORGE_FRAMEWORK_BINDING_GRADIENT_TRACE_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "framework/binding/shape_inference.h"
#include "framework/host/bound_op.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"

namespace opforge::binding {

// What is known of one use of an op, and what is asked of its gradient.
struct GradientQuery {
  Span<KnownInput> inputs;
  Span<PartialTensorShape> output_shapes;
  Span<uint8_t> has_output_gradient;  // For each output.
  Span<uint8_t> needs_gradient;       // For each input.
};

// Tensors are numbered in order: first the node's inputs, then its outputs, then the outputs'
// gradients, and then the outputs of each step in turn.
struct GradientTrace {
  static constexpr int32_t kNone = -1;

  struct Step {
    std::shared_ptr<const host::BoundOp> op;  // A constant is a step of the op "Const".
    std::vector<int32_t> inputs;
    std::vector<PartialTensorShape> output_shapes;
  };

  // The steps are in execution order, and each is needed by some entry of `gradients`.
  std::vector<Step> steps;
  // The number of each input's gradient, or kNone if the function gives none or none is needed.
  std::vector<int32_t> gradients;
};

// Rebinds the node to the op's version in `ops`, since a later load may have added its gradient.
// Returns `node` itself if `ops` has no such op with the same arguments.
std::shared_ptr<const host::BoundOp> NewestVersion(const host::Snapshot& ops,
                                                   std::shared_ptr<const host::BoundOp> node);

// Calls the gradient function of the version of the op that `node` is bound to. An op that the
// function names is looked up in the function's own library, and then in `ops`. An op that is
// marked as not differentiable gives an empty trace. A failure names the node.
Status TraceGradient(const host::Snapshot& ops, const host::BoundOp& node,
                     const GradientQuery& query, GradientTrace* trace);

// The checks that every source of gradients must pass. `tensor` names the tensor that the gradient
// is for.
Status CheckGradientCount(size_t num_gradients, size_t num_inputs);
Status CheckGradient(std::string_view tensor, DataType dtype, const PartialTensorShape& shape,
                     DataType gradient_dtype, const PartialTensorShape& gradient_shape,
                     std::string_view kind = "gradient");

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_GRADIENT_TRACE_H_
