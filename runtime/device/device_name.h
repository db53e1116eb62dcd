// DeviceName: "/job:localhost/task:0/device:CPU:0", or as much of it as a request gives.

#ifndef OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_
#define OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

// An empty or negative field matches anything.
struct DeviceName {
  // Parses a full or partial name. Also accepts "/cpu:0", "CPU:0" and "GPU", "*" for an index, and
  // "/replica:0".
  static Status Parse(std::string_view text, DeviceName* name);

  // Returns whether `device` satisfies this request.
  bool Matches(const DeviceName& device) const;
  // Returns this request with its unset parts taken from `outer`.
  DeviceName Within(const DeviceName& outer) const;
  std::string DebugString() const;

  std::string job;
  int task = -1;
  std::string type;  // In upper case.
  int index = -1;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_
