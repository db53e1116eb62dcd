// An op's Doc(): a summary, a description, and lines of "name: text".

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_

#include <string_view>

#include "framework/host/spec/op_def.h"

namespace opforge::host {

// Shares `doc` out among `op` and its arguments and attrs. Any text will do: what is said about a
// name that the op lacks stays in the description.
void ApplyDoc(std::string_view doc, OpDef* op);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_
