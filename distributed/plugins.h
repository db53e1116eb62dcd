// Making sure that an op means the same code in every process. Only digests cross the wire.

#ifndef OPFORGE_DISTRIBUTED_PLUGINS_H_
#define OPFORGE_DISTRIBUTED_PLUGINS_H_

#include <string_view>

#include "distributed/wire.pb.h"
#include "framework/host/bound_op.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"

namespace opforge::distributed {

// A registry that keeps what `live` has now, whatever is reloaded later.
host::Registry Pin(const host::Registry& live);

void DescribePlugins(const host::Registry& ops, wire::Opened* task);

// Whether the task has the very files that define the op here, and its kernel for this type of
// device. Ops that are linked into a program have no file, and are not compared.
Status CheckPlugins(const host::BoundOp& op, std::string_view device_type,
                    const wire::Opened& task);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_PLUGINS_H_
