// One element of a tensor, to and from JSON. Nothing here depends on the locale.

#ifndef OPFORGE_CHECKER_VALUES_JSON_ELEMENT_H_
#define OPFORGE_CHECKER_VALUES_JSON_ELEMENT_H_

#include "checker/values/json.h"
#include "opforge/base/tensor.h"

namespace opforge::cli {

// `index` counts in row-major order. A tensor of text must hold std::strings.
Status ElementFromJson(const Json& json, size_t index, Tensor* tensor);

// A float has the fewest digits that read back as the same value.
Json ElementToJson(const Tensor& tensor, size_t index);

// Returns a JSON string if `bytes` is UTF-8, and otherwise {"base64": "..."}.
Json TextToJson(std::string_view bytes);

// Whether it is a string element in either of those forms.
bool IsText(const Json& json);

// Whether it is one of the strings "NaN", "Infinity" and "-Infinity".
bool IsNonFinite(const Json& json);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_ELEMENT_H_
