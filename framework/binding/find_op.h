// Finding an op that a plugin's own code names.

#ifndef OPFORGE_FRAMEWORK_BINDING_FIND_OP_H_
#define OPFORGE_FRAMEWORK_BINDING_FIND_OP_H_

#include <memory>
#include <string_view>

#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"

namespace opforge::binding {

// Gives the op as `library` itself defines it, which need not be the version that is loaded now. If
// the library has no such op, gives the op of that name in `ops`.
Status FindOpFor(const std::shared_ptr<const host::Library>& library, const host::Snapshot& ops,
                 std::string_view name, std::shared_ptr<const host::Op>* op);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_FIND_OP_H_
