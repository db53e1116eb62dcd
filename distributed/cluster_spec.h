// ClusterSpec: the jobs of a cluster, and where each of their tasks listens.

#ifndef OPFORGE_DISTRIBUTED_CLUSTER_SPEC_H_
#define OPFORGE_DISTRIBUTED_CLUSTER_SPEC_H_

#include <string>
#include <string_view>
#include <vector>

#include "distributed/transport/address.h"
#include "opforge/base/status.h"
#include "runtime/device/device_name.h"

namespace opforge::distributed {

struct ClusterSpec {
  struct Task {
    std::string DebugString() const;  // As in "/job:ps/task:0 at 127.0.0.1:2222".

    runtime::DeviceName name;  // With only a job and a task.
    Address address;
  };

  // From JSON such as {"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]}.
  static Status Parse(std::string_view json, ClusterSpec* cluster);

  // Gives an index into `tasks`.
  Status Find(std::string_view job, int task, int* index) const;
  // The same for the same cluster, however its file is laid out.
  std::string DebugString() const;

  std::vector<Task> tasks;  // By job, and then by number.
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_CLUSTER_SPEC_H_
