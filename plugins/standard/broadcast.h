// Broadcasting, by NumPy's rules, when a kernel runs.

#ifndef OPFORGE_PLUGINS_STANDARD_BROADCAST_H_
#define OPFORGE_PLUGINS_STANDARD_BROADCAST_H_

#include "opforge/op.h"
#include "plugins/standard/shape_checks.h"
#include "plugins/standard/walk.h"

namespace opforge::standard {

// Runs `loop` over `output` and `inputs`, each of which must broadcast to the output's shape. An
// input may share the output's memory.
void MapElements(OpKernelContext* context, TileLoop loop, Span<const Tensor*> inputs,
                 Tensor* output);

// Gives `input`, which holds no strings, under a shape that it broadcasts to. Copies only to
// repeat.
Status Expand(OpKernelContext* context, const Tensor& input, const TensorShape& shape,
              Tensor* expanded);

// Sets output 0 to `loop` over all the inputs, in the memory of one of them if that is free.
Status MapInputs(OpKernelContext* context, TileLoop loop);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_BROADCAST_H_
