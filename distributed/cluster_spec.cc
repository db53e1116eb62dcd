#include "distributed/cluster_spec.h"

#include <nlohmann/json.hpp>
#include <set>

#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

constexpr char kExample[] = R"({"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]})";

Status AddJob(const std::string& job, const nlohmann::json& addresses, ClusterSpec* cluster) {
  runtime::DeviceName name;
  if (job.empty() || !runtime::DeviceName::Parse("/job:" + job, &name).ok() || name.job != job)
    return errors::InvalidArgument("a job's name must be letters, digits and underscores");
  if (!addresses.is_array())
    return errors::InvalidArgument("it must be a list of addresses, as in ", kExample);
  for (const nlohmann::json& address : addresses) {
    ++name.task;
    if (!address.is_string())
      return errors::InvalidArgument("task ", name.task, " must be a string, as in ", kExample);
    cluster->tasks.push_back({name, {}});
    OPFORGE_RETURN_IF_ERROR(
        Address::Parse(address.get_ref<const std::string&>(), &cluster->tasks.back().address));
  }
  return OkStatus();
}

}  // namespace

std::string ClusterSpec::Task::DebugString() const { return StrCat(name, " at ", address.text); }

Status ClusterSpec::Parse(std::string_view json, ClusterSpec* cluster) {
  nlohmann::json jobs;
  try {
    jobs = nlohmann::json::parse(json);
  } catch (const nlohmann::json::exception& problem) {
    return errors::InvalidArgument("the cluster is not JSON: ", problem.what());
  }
  if (!jobs.is_object())
    return errors::InvalidArgument("the cluster must map jobs to addresses, as in ", kExample);
  for (const auto& job : jobs.items()) {
    OPFORGE_RETURN_IF_ERROR(errors::InContext(AddJob(job.key(), job.value(), cluster),
                                              "the cluster's job '", job.key(), "'"));
  }
  std::set<std::string_view> addresses;
  for (const Task& task : cluster->tasks) {
    if (!addresses.insert(task.address.text).second)
      return errors::InvalidArgument("the cluster has two tasks at ", task.address.text);
  }
  return OkStatus();
}

Status ClusterSpec::Find(std::string_view job, int task, int* index) const {
  for (*index = 0; *index < static_cast<int>(tasks.size()); ++*index) {
    if (tasks[*index].name.job == job && tasks[*index].name.task == task) return OkStatus();
  }
  return errors::InvalidArgument("the cluster has no task ", task, " in job '", job, "'. It has ",
                                 tasks.empty() ? "no tasks" : DebugString());
}

std::string ClusterSpec::DebugString() const {
  return StrJoin(tasks, ", ", [](const Task& task) { return task.DebugString(); });
}

}  // namespace opforge::distributed
