// Registry: the ops, kernels and gradients of every loaded library, by op name.

#ifndef OPFORGE_FRAMEWORK_HOST_REGISTRY_REGISTRY_H_
#define OPFORGE_FRAMEWORK_HOST_REGISTRY_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framework/host/registry/op.h"
#include "opforge/base/status.h"

namespace opforge::host {

using OpMap = std::map<std::string, std::shared_ptr<const Op>, std::less<>>;

// What a registry held at one moment.
struct Snapshot {
  std::vector<std::shared_ptr<const Library>> libraries;  // In the order of loading.
  OpMap ops;

  // Also takes the alias of a standard op. A failure suggests near names.
  Status Find(std::string_view name, std::shared_ptr<const Op>* op) const;

  // Returns the standard op of this name, even if a plugin has taken the name; or else null.
  std::shared_ptr<const Op> FindStandard(std::string_view name) const;

  // Returns the version of an op that this snapshot holds, or null. A standard op and a plugin's op
  // of the same name are never versions of each other.
  std::shared_ptr<const Op> VersionOf(const Op& op) const;
};

// Safe to use from many threads, and across fork().
//
// A library may add kernels and a gradient to another library's op. If that op is unloaded, the
// additions wait. When an op of that name is loaded again, they are checked against it and join it.
// A standard op that gives up its name (see standard.h) keeps its own additions, and gets none that
// were made to the plugin's op.
class Registry {
 public:
  std::shared_ptr<const Snapshot> snapshot() const;

  // Changes with every update. Read it atomically.
  const uint64_t* generation() const { return &generation_; }

  // Takes `removed` out and puts `added` in, in one step; either may be null. After a failure,
  // such as a name that is taken, nothing has changed.
  Status Update(const Library* removed, std::shared_ptr<const Library> added);

 private:
  // ProcessLock::kRegistries guards all these members.
  std::shared_ptr<const Snapshot> snapshot_ = std::make_shared<Snapshot>();
  OpMap waiting_;   // Kernels and gradients whose op has gone, as Ops with no definition.
  OpMap yielding_;  // The standard ops that can give up their names to plugins, by alias.
  uint64_t generation_ = 0;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_REGISTRY_REGISTRY_H_
