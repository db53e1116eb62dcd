// The values on a command line that are not JSON: `@FILE.npy`, a type and shape such as
// `float[2,3]`, and for a list of tensors, `[@a.npy,float[2,3]]`.

#ifndef OPFORGE_CHECKER_VALUES_TENSOR_SOURCE_H_
#define OPFORGE_CHECKER_VALUES_TENSOR_SOURCE_H_

#include <string_view>

#include "checker/values/json.h"

namespace opforge::cli {

// Whether `text` starts as one of them.
bool IsTensorSource(std::string_view text);

// Gives a Json that has a `tensor`, or a list of such. A type and shape always give the same
// elements: floats drawn evenly from (0, 1], and otherwise 1, true or "1". Only a mistake in
// `text` itself is an InvalidArgument.
Status ReadTensorSource(std::string_view text, Json* value);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_TENSOR_SOURCE_H_
