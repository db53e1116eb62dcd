// The functions that this host offers to plugins.

#ifndef OPFORGE_FRAMEWORK_HOST_HOST_TABLE_H_
#define OPFORGE_FRAMEWORK_HOST_HOST_TABLE_H_

#include "opforge/plugin_abi.h"

namespace opforge::host {

extern const OF_Host kHostTable;

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_HOST_TABLE_H_
