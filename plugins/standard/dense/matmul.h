// The product of two dense matrices, in any type that MatMul takes.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_MATMUL_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_MATMUL_H_

#include "opforge/op.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard::dense {

// Sets `c` to `a` times `b`, on the context's threads. No size may be 0.
void MultiplyMatrices(OpKernelContext* context, DataType dtype, const ProductSizes& sizes,
                      const void* a, const void* b, void* c);

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_MATMUL_H_
