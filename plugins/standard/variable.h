// What the ops that change variables share.

#ifndef OPFORGE_PLUGINS_STANDARD_VARIABLE_H_
#define OPFORGE_PLUGINS_STANDARD_VARIABLE_H_

#include <string_view>

#include "opforge/op.h"

namespace opforge::standard {

// The host locks a variable for every call, so the attr changes nothing.
inline constexpr char kUseLockingAttr[] = "use_locking: bool = false";

// Checks that the Ref input with this index and name holds a value of the shape of `change`.
Status CheckUpdate(OpKernelContext* context, int index, std::string_view name,
                   const Tensor& change);

// The shape function of an update: the inputs with these indices have output 0's shape.
Status UpdateShape(InferenceContext* c, Span<int> inputs);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_VARIABLE_H_
