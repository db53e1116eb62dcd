// Checking, comparing and printing attr values.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_ATTRS_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_ATTRS_H_

#include <string>

#include "framework/host/spec/op_def.h"
#include "opforge/base/attr_kind.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/status.h"

namespace opforge::host {

using detail::AttrKindName;

// Returns the value as text for people to read, as in "[1, 2]", "'same'", "float", the shape
// "[?,3]" or the tensor "int32[2]".
std::string AttrToString(const AttrValue& value);

// Floats are compared by their bits, and tensors by their elements.
inline bool SameAttr(const AttrValue& a, const AttrValue& b) {
  return detail::SameAttr(a.abi(), b.abi());
}

// Checks `value` against the attr's kind, minimum and allowed values. It is first converted: an
// empty list to any kind of list, a list of ints to a shape, an int to a float or a double that
// holds it exactly, floats and doubles to each other, and a tensor of doubles to doubles.
Status ConformAttr(const AttrDef& attr, AttrValue* value);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_ATTRS_H_
