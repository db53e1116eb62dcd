#include "distributed/plugins.h"

#include <algorithm>

#include "framework/host/kernel.h"
#include "framework/host/registry/process_lock.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

std::string Describe(std::string_view path, std::string_view digest) {
  return StrCat(path, " (content ", digest.substr(0, 12), ")");
}

Status CheckLibrary(const host::Library& needed, const std::string& op, const wire::Opened& task) {
  if (needed.digest.empty()) return OkStatus();
  const auto is_op = [&](const host::OpDef& def) { return def.name == op; };
  const bool defines_op = std::any_of(needed.ops.begin(), needed.ops.end(), is_op);
  const wire::Opened::Plugin* other = nullptr;
  for (const wire::Opened::Plugin& plugin : task.plugins()) {
    if (plugin.digest() == needed.digest && plugin.prefix() == needed.prefix) return OkStatus();
    if (defines_op && std::count(plugin.ops().begin(), plugin.ops().end(), op) != 0)
      other = &plugin;
  }
  const std::string wanted =
      StrCat(Describe(needed.path, needed.digest),
             needed.prefix.empty() ? "" : StrCat(" under the prefix '", needed.prefix, "'"));
  if (other == nullptr) {
    return errors::NotFound(task.task(), " has not loaded ", wanted,
                            ". Start the task with that file as a --plugin");
  }
  return errors::FailedPrecondition(
      task.task(), " has the op from ", Describe(other->path(), other->digest()),
      ", which differs from ", wanted,
      ". Give the task the same file, send it SIGHUP, and make a new session");
}

}  // namespace

host::Registry Pin(const host::Registry& live) {
  const host::ProcessLock lock(host::ProcessLock::kRegistries);
  return live;
}

void DescribePlugins(const host::Registry& ops, wire::Opened* task) {
  const std::shared_ptr<const host::Snapshot> loaded = ops.snapshot();
  for (const auto& library : loaded->libraries) {
    if (library->digest.empty()) continue;
    wire::Opened::Plugin& plugin = *task->add_plugins();
    plugin.set_path(library->path);
    plugin.set_digest(library->digest);
    plugin.set_prefix(library->prefix);
    for (const host::OpDef& op : library->ops) plugin.add_ops(op.name);
  }
}

Status CheckPlugins(const host::BoundOp& op, std::string_view device_type,
                    const wire::Opened& task) {
  Status status = CheckLibrary(*op.registered()->definition.library, op.def().name, task);
  if (const auto* kernel = host::FindKernel(op, device_type); kernel != nullptr)
    status.Update(CheckLibrary(*kernel->library, op.def().name, task));
  return status.ok() ? status : op.Blame(status);
}

}  // namespace opforge::distributed
