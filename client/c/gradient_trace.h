// The C API: one op's gradient as a list of steps, with no graph. A framework's autograd runs the
// steps on its own values.

#ifndef OPFORGE_C_GRADIENT_TRACE_H_
#define OPFORGE_C_GRADIENT_TRACE_H_

#include "opforge/c/inference.h"
#include "opforge/c/kernel.h"
#include "opforge/c/library.h"

#ifdef __cplusplus
extern "C" {
#endif

// Describes one use of an op, and which gradients are wanted. Every floating-point output is
// assumed to receive a gradient.
typedef struct OF_GradientQuery {
  uint32_t struct_size;
  const OF_KnownInput* inputs;    // For each input tensor; NULL if nothing is known of any.
  const OF_Shape* output_shapes;  // For each output, maybe partial; NULL if none is known.
  const uint8_t* needs_gradient;  // For each input tensor.
} OF_GradientQuery;

// One op that the gradient applies. A constant is a step of the op "Const".
typedef struct OF_TraceStep {
  uint32_t struct_size;
  const OF_OpInfo* op;            // The version of the op that the gradient function asked for.
  const OF_Node* node;            // The step's types, and through `host` its attrs and arguments.
  const int32_t* inputs;          // The number of each of its input tensors.
  const OF_Shape* output_shapes;  // What is known of each of its outputs.
} OF_TraceStep;

// The steps that compute an op's gradient. Tensors are numbered: first the op's inputs, then its
// outputs, then the outputs' gradients, and then the outputs of each step in turn.
typedef struct OF_GradientTrace {
  uint32_t struct_size;
  int32_t num_steps;
  const OF_TraceStep* const* steps;  // In execution order. No step is unused.
  const int32_t* gradients;          // For each input, the number of its gradient, or -1.
  // The attrs that the gradient function read, as a mask like OF_Signature.symbolic_attrs.
  uint64_t attrs_read;
} OF_GradientTrace;

// Calls the op's gradient function, which may come from a library that was loaded after `op` was
// found. An op that is marked as not differentiable gives no step. An op that has neither a
// gradient nor that mark gives OF_NOT_FOUND.
OF_EXPORT OF_Status* OF_TraceGradient(const OF_Op* op, const OF_Signature* signature,
                                      const OF_GradientQuery* query, OF_GradientTrace** trace);
// Frees the trace, with all that it points to.
OF_EXPORT void OF_DeleteGradientTrace(OF_GradientTrace* trace);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_GRADIENT_TRACE_H_
