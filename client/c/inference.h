// The C API: the types and shapes of one op's outputs, with no graph and without running it.

#ifndef OPFORGE_C_INFERENCE_H_
#define OPFORGE_C_INFERENCE_H_

#include "opforge/c/kernel.h"
#include "opforge/c/library.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// What is known of one input tensor.
typedef struct OF_KnownInput {
  // The shape, which may be partial. If NULL, the shape of `value` is used, or else an unknown
  // rank.
  const OF_Shape* shape;
  const OF_Tensor* value;  // NULL if it is not known before the run.
} OF_KnownInput;

// Where a size comes from, so that a framework can work it out again with symbols of its own.
enum {
  OF_SIZE_CONSTANT = 1,   // It is `value`.
  OF_SIZE_INPUT = 2,      // It is the unknown size of the input tensor `input` along `axis`.
  OF_SIZE_OPERATION = 3,  // It is `operation`, one of OF_DIM_*, on the sizes `left` and `right`.
  OF_SIZE_DATA = 4,       // The size is known only when the op runs.
  OF_SIZE_ATTR = 5        // It is the value of the symbolic attr with the index `input`.
};

// One size in an output's shape. Its `origin` is one of OF_SIZE_*, and says which of `input`,
// `axis`, `operation`, `left` and `right` are set.
typedef struct OF_InferredSize {
  uint32_t struct_size;
  int32_t origin;
  int64_t value;  // -1 unless this is a constant.
  int32_t input;
  int32_t axis;
  int32_t operation;
  int32_t left;  // `left` and `right` are indices of earlier entries in OF_Inference.sizes.
  int32_t right;
} OF_InferredSize;

// The shape of one output.
typedef struct OF_InferredShape {
  uint32_t struct_size;
  int32_t rank;  // -1 if unknown.
  // Indices into OF_Inference.sizes. Dimensions with the same index are equal.
  const int32_t* dims;
} OF_InferredShape;

// What OF_InferShapes has found: a table of `sizes`, and for each of the `outputs` its shape.
typedef struct OF_Inference {
  uint32_t struct_size;
  int32_t num_sizes;
  const OF_InferredSize* const* sizes;
  const OF_Node* node;  // The outputs' number and types, and through `host` attrs and arguments.
  const OF_InferredShape* const* outputs;
  // The attrs that the shape function read, as a mask like OF_Signature.symbolic_attrs. The result
  // holds only for the values that these attrs were given.
  uint64_t attrs_read;
} OF_Inference;

// Infers the output shapes from the dimensions in the op's spec and from its shape function. Fails
// if the inputs do not fit. `inputs` has one entry for each input tensor, or is NULL if nothing is
// known about them. The op needs no kernel.
OF_EXPORT OF_Status* OF_InferShapes(const OF_Op* op, const OF_Signature* signature,
                                    const OF_KnownInput* inputs, OF_Inference** inference);
// Frees the result, with all that it points to.
OF_EXPORT void OF_DeleteInference(OF_Inference* inference);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_INFERENCE_H_
