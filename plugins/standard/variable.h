// What the ops that change variables share.

#ifndef OPFORGE_PLUGINS_STANDARD_VARIABLE_H_
#define OPFORGE_PLUGINS_STANDARD_VARIABLE_H_

#include "opforge/op.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard {

// The host locks a variable for every call, so the attr changes nothing.
inline constexpr char kUseLockingAttr[] = "use_locking: bool = false";

// The shape function of an update: the inputs with these indices have output 0's shape.
Status UpdateShape(InferenceContext* c, Span<int> inputs);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_VARIABLE_H_
