// Resources: the variables, and the objects of plugins, that live as long as a session.

#ifndef OPFORGE_FRAMEWORK_HOST_RESOURCES_H_
#define OPFORGE_FRAMEWORK_HOST_RESOURCES_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

#include "framework/host/registry/op.h"
#include "framework/host/variable_gate.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// A reader of a variable shares its memory, and a writer copies the memory first if it is shared.
// So a value that has been read never changes.
struct Variable {
  explicit Variable(std::string_view variable_name) : name(variable_name) {}

  // Fails if nothing has been assigned.
  Status Read(Tensor* result);

  const std::string name;
  std::mutex mutex;
  Tensor value;  // Once it IsInitialized(), it is in host-allocated memory on some device.
};

// In OF_Tensor.maker_bits: the tensor stands for a Ref output, and `data` points at its Variable. A
// kernel call replaces such a tensor before a plugin can see it.
inline constexpr uint32_t kStandsForVariable = 2;

// Safe to use from many threads.
class Resources {
 public:
  using Create = OF_Status* (*)(void* user, OF_Buffer** resource);

  // Makes the variable if there is none.
  Variable* FindVariable(std::string_view name);
  VariableGate& gate() { return gate_; }

  // Find and Delete implement OF_Host.find_resource and delete_resource.
  Status Find(const std::shared_ptr<const Library>& library, std::string_view type,
              std::string_view name, Create create, void* user, OF_Buffer** resource);
  Status Delete(const std::shared_ptr<const Library>& library, std::string_view type,
                std::string_view name);

 private:
  using Key = std::tuple<std::shared_ptr<const Library>, std::string, std::string>;

  // The mutex is recursive because a plugin's `create` runs under it, and may find other resources.
  std::recursive_mutex mutex_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::map<Key, std::shared_ptr<OF_Buffer>, std::less<>> objects_;
  VariableGate gate_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_RESOURCES_H_
