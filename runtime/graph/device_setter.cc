#include "runtime/graph/device_setter.h"

#include "opforge/base/errors.h"

namespace opforge::runtime {

Status DeviceSetter::Set(int ps_tasks, std::string_view ps_job, std::string_view worker_job) {
  if (ps_tasks < 0) return errors::InvalidArgument("there cannot be ", ps_tasks, " ps tasks");
  ps_tasks_ = ps_tasks;
  OPFORGE_RETURN_IF_ERROR(DeviceName::Parse(StrCat("/job:", ps_job), &ps_));
  return DeviceName::Parse(StrCat("/job:", worker_job), &worker_);
}

DeviceName DeviceSetter::Choose(const Node& node, DeviceName wanted, bool* takes_turn) const {
  *takes_turn = false;
  if (ps_tasks_ == 0) return wanted;
  if (node.is_variable()) {
    if (wanted.job != ps_.job) wanted = ps_;
    *takes_turn = wanted.task < 0;
    if (*takes_turn) wanted.task = next_task_;
    return wanted;
  }
  for (int i = 0; i < node.op->num_inputs; ++i) {
    if (!node.SharesStateThrough(i)) continue;
    DeviceName shared;
    DeviceName::Parse(node.inputs[i].node->device, &shared).IgnoreError();
    return shared;
  }
  if (wanted.job.empty()) wanted.job = worker_.job;
  return wanted;
}

}  // namespace opforge::runtime
