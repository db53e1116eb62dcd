// Takes ownership of a status that a plugin's function returned.

#ifndef OPFORGE_FRAMEWORK_HOST_PLUGIN_STATUS_H_
#define OPFORGE_FRAMEWORK_HOST_PLUGIN_STATUS_H_

#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// A non-null status with the code OK becomes UNKNOWN. Otherwise a copy of it would be a success.
inline Status FromPlugin(OF_Status* failure) noexcept {
  Status status = Status::Adopt(failure);
  if (status.ok() || status.code() != error::OK) return status;
  return Status(error::UNKNOWN, status.message());
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_PLUGIN_STATUS_H_
