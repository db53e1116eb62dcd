// DeviceName: "/job:localhost/task:0/device:CPU:0", or as much of it as a request gives.

#ifndef OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_
#define OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

// An empty or negative field matches anything.
struct DeviceName {
  // Also takes "/cpu:0", "CPU:0" and "GPU", "*" for an index, and a "/replica:0".
  static Status Parse(std::string_view text, DeviceName* name);

  // Whether `device` is one that this asks for.
  bool Matches(const DeviceName& device) const;
  // This request, with the parts that it leaves open taken from `outer`.
  DeviceName Within(const DeviceName& outer) const;
  std::string DebugString() const;

  std::string job;
  int task = -1;
  std::string type;  // In upper case.
  int index = -1;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_DEVICE_DEVICE_NAME_H_
