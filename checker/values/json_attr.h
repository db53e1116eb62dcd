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

// The type for tensors that share one: `preferred` if their values suit it, else the most natural
// that holds them. `allowed` is a list of types, or null for any.
Status InferType(const std::vector<const Json*>& tensors, const OF_AttrValue* allowed,
                 DataType preferred, DataType* dtype);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_ATTR_H_
