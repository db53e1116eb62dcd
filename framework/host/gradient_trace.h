// GradientTrace: the ops that one node's gradient function asks for, checked, with no graph. A
// graph turns the steps into nodes; a framework's autograd can keep a trace and run its steps.

#ifndef OPFORGE_FRAMEWORK_HOST_GRADIENT_TRACE_H_
#define OPFORGE_FRAMEWORK_HOST_GRADIENT_TRACE_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/registry/registry.h"
#include "framework/host/shape_inference.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"

namespace opforge::host {

// What is known of one use of an op, and what is asked of its gradient.
struct GradientQuery {
  Span<KnownInput> inputs;
  Span<PartialTensorShape> output_shapes;
  Span<uint8_t> has_output_gradient;  // For each output.
  Span<uint8_t> needs_gradient;       // For each input.
};

// Tensors go by number: first the node's inputs, then its outputs, then the outputs' gradients,
// and then the outputs of each step in turn.
struct GradientTrace {
  static constexpr int32_t kNone = -1;

  struct Step {
    std::shared_ptr<const BoundOp> op;  // A constant is a step of the op "Const".
    std::vector<int32_t> inputs;
  };

  // In an order to run them in. Each is needed by one of `gradients`.
  std::vector<Step> steps;
  // For each input. kNone if the function gives none, or if none is needed.
  std::vector<int32_t> gradients;
};

// Calls the gradient function of the version of the op that `node` is bound to. The ops that it
// names are those of its own library, as that was loaded, or else those of `ops`. An op that is
// marked as not differentiable gives an empty trace. A failure names the node.
Status TraceGradient(const Snapshot& ops, const BoundOp& node, const GradientQuery& query,
                     GradientTrace* trace);

// What every source of gradients must pass. `tensor` names the one that the gradient is for.
Status CheckGradientCount(size_t num_gradients, size_t num_inputs);
Status CheckGradient(std::string_view tensor, DataType dtype, const PartialTensorShape& shape,
                     DataType gradient_dtype, const PartialTensorShape& gradient_shape);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_GRADIENT_TRACE_H_
