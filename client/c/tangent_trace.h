// The C API: one op's forward rule as a list of steps, with no graph. A framework's forward mode
// runs the steps on its own values.

#ifndef OPFORGE_C_TANGENT_TRACE_H_
#define OPFORGE_C_TANGENT_TRACE_H_

#include "opforge/c/gradient_trace.h"

#ifdef __cplusplus
extern "C" {
#endif

// Describes one use of an op, and which of its inputs have tangents.
typedef struct OF_TangentQuery {
  uint32_t struct_size;
  const OF_KnownInput* inputs;    // For each input tensor; NULL if nothing is known of any.
  const OF_Shape* output_shapes;  // For each output, maybe partial; NULL if none is known.
  const uint8_t* has_tangent;     // For each input tensor. Ignored unless it is floating-point.
} OF_TangentQuery;

// Calls the op's forward rule, as OF_TraceGradient calls its gradient function. Tensors go by
// number: first the op's inputs, then its outputs, then a tangent for each input, and then the
// outputs of each step in turn. The trace's `gradients` has the number of each output's tangent, or
// -1 for zeros. An op with no rule gives OF_NOT_FOUND, unless it is marked as not differentiable.
// Free the trace with OF_DeleteGradientTrace.
OF_EXPORT OF_Status* OF_TraceTangents(const OF_Op* op, const OF_Signature* signature,
                                      const OF_TangentQuery* query, OF_GradientTrace** trace);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_TANGENT_TRACE_H_
