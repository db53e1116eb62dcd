// The C API: differentiating graphs.

#ifndef OPFORGE_C_GRADIENTS_H_
#define OPFORGE_C_GRADIENTS_H_

#include "opforge/c/graph.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Throughout, an OF_Output whose `operation` is NULL stands for "no gradient".

// Where a callback puts the tensors that it gives back.
typedef struct OF_Results OF_Results;
// Adds one tensor to the results.
OF_EXPORT OF_Status* OF_AppendResult(OF_Results* results, OF_Output tensor);

// One step backwards, through a node or a layer whose forward pass read `inputs` and gave
// `outputs`.
typedef struct OF_BackwardStep {
  uint32_t struct_size;
  int32_t num_inputs;
  int32_t num_outputs;
  const OF_Operation* operation;  // NULL for a layer.
  OF_String scope;                // The scope of the nodes that the step adds.
  OF_String device;               // The device that those nodes should ask for.
  const OF_Output* inputs;
  const OF_Output* outputs;
  // The gradient of each output. An output that the result does not use has zeros if it is
  // floating-point, and no gradient otherwise.
  const OF_Output* output_gradients;
  const uint8_t* needs_gradient;  // For each input.
} OF_BackwardStep;

// Adds nodes to the graph, and appends a gradient, or none, for each input.
typedef OF_Status* (*OF_BackwardFn)(void* user, const OF_BackwardStep* step, OF_Results* gradients);

// Replaces the gradient of the op named `op` with `backward`, which is called with `user`.
typedef struct OF_GradientOverride {
  OF_String op;
  OF_BackwardFn backward;
  void* user;
} OF_GradientOverride;

// Asks for the gradient of the `ys` with respect to each of the `xs`, with `overrides` in place of
// those ops' own gradients.
typedef struct OF_GradientSpec {
  uint32_t struct_size;
  int32_t num_ys;
  int32_t num_xs;
  int32_t num_stop_gradients;
  int32_t num_overrides;
  // Whether an x that no y depends on gets zeros. If not, it gets no gradient.
  int32_t zeros_if_unconnected;
  const OF_Output* ys;
  // NULL, or the gradient that flows into each y. A missing gradient stands for a tensor of ones.
  const OF_Output* grad_ys;
  const OF_Output* xs;
  // No gradient flows from these tensors back to the tensors that they are computed from.
  const OF_Output* stop_gradients;
  const OF_GradientOverride* overrides;
  OF_String scope;  // The parent of the new nodes' scope, "gradients".
} OF_GradientSpec;

// Adds the nodes that compute the gradient of the sum of all elements of the ys, and writes one
// gradient for each x. The new nodes can be differentiated in turn. A failure may leave unused
// nodes in the graph.
OF_EXPORT OF_Status* OF_GraphAddGradients(OF_Graph* graph, const OF_GradientSpec* spec,
                                          OF_Output* gradients);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_GRADIENTS_H_
