// The spec of an attr, as in "k: int >= 1 = 3".

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_ATTR_SPEC_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_ATTR_SPEC_H_

#include "framework/host/spec/op_def.h"
#include "framework/host/spec/scanner.h"

namespace opforge::host {

// Reads what follows the name and its colon into `attr`, which has that name already.
void ReadAttrSpec(Scanner& scanner, AttrDef* attr);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_ATTR_SPEC_H_
