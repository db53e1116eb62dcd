// Attr values to and from JSON. A type is its name; shapes and tensors are as in json_tensor.h.

#ifndef OPFORGE_CHECKER_VALUES_JSON_ATTR_H_
#define OPFORGE_CHECKER_VALUES_JSON_ATTR_H_

#include "checker/values/json.h"
#include "opforge/base/attr_value.h"
#include "opforge/c/library.h"

namespace opforge::cli {

// Checks the kind only. The host checks minimums and allowed values.
Status AttrFromJson(const Json& json, const OF_AttrInfo& attr, AttrValue* value);

Json AttrToJson(const OF_AttrValue& value);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_ATTR_H_
