// An op's calling signature: the parameters that its function has in every language.

#ifndef OPFORGE_FRAMEWORK_BINDING_PARAMETERS_H_
#define OPFORGE_FRAMEWORK_BINDING_PARAMETERS_H_

#include <vector>

#include "framework/host/spec/op_def.h"

namespace opforge::binding {

// An attr that the inputs decide is neither required nor optional: a caller never passes it.
inline bool IsRequired(const host::AttrDef& attr) {
  return !attr.inferred && attr.default_value.kind() == 0;
}
inline bool IsOptional(const host::AttrDef& attr) { return !attr.inferred && !IsRequired(attr); }

struct Parameter {
  bool is_attr;
  int index;  // Into the op's inputs, or into its attrs.
  bool is_required;
  // Whether the parameter may have a default: it is optional, and no required parameter follows.
  bool has_default = false;
};

// The inputs, then the required attrs, and then the optional attrs, each in the spec's order.
std::vector<Parameter> ParametersOf(const host::OpDef& op);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_PARAMETERS_H_
