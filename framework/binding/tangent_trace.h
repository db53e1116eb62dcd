// The ops that one node's forward rule emits, checked and recorded without a graph.

#ifndef OPFORGE_FRAMEWORK_BINDING_TANGENT_TRACE_H_
#define OPFORGE_FRAMEWORK_BINDING_TANGENT_TRACE_H_

#include <cstdint>

#include "framework/binding/gradient_trace.h"
#include "framework/binding/shape_inference.h"
#include "framework/host/bound_op.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"

namespace opforge::binding {

// What is known of one use of an op, and which of its inputs have tangents.
struct TangentQuery {
  Span<KnownInput> inputs;
  Span<PartialTensorShape> output_shapes;
  Span<uint8_t> has_tangent;  // For each input.
};

// As TraceGradient, for the op's forward rule. In the trace the inputs' tangents have the numbers
// after the outputs, and `gradients` has the tangent of each output, or kNone for zeros. An op that
// has no rule, but is marked as not differentiable, gives an empty trace.
Status TraceTangents(const host::Snapshot& ops, const host::BoundOp& node,
                     const TangentQuery& query, GradientTrace* trace);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_TANGENT_TRACE_H_
