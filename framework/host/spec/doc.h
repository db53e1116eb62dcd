// An op's Doc(): a summary, a description, and lines of "name: text".

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_

#include <string_view>

#include "framework/host/spec/op_def.h"

namespace opforge::host {

// Distributes `doc` among `op` and its arguments and attrs. Any text is accepted: an entry for a
// name that the op lacks stays in the description.
void ApplyDoc(std::string_view doc, OpDef* op);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_DOC_H_
