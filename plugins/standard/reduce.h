// Combining the elements of a tensor along some axes, in a few MiB of working memory.

#ifndef OPFORGE_PLUGINS_STANDARD_REDUCE_H_
#define OPFORGE_PLUGINS_STANDARD_REDUCE_H_

#include "opforge/op.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard {

enum class Reduction { kSum, kMean, kProduct, kMax, kMin };

// Replaces `values`, which is real and not empty, by a vector of the results in the same type.
Status Reduce(OpKernelContext* context, Reduction reduction, const AxisSet& reduced,
              Tensor* values);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_REDUCE_H_
