#include "framework/host/resources.h"

#include "framework/host/plugin_status.h"
#include "opforge/base/buffer.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

Status NoResource(std::string_view type, std::string_view name) {
  return errors::NotFound("there is no resource '", name, "' of type ", type,
                          " among this library's resources in the session");
}

}  // namespace

Status Variable::Read(Tensor* result) {
  const std::lock_guard lock(mutex);
  if (!value.IsInitialized()) {
    return errors::FailedPrecondition("variable '", name,
                                      "' is not initialised: run its initialiser first");
  }
  *result = value;
  return OkStatus();
}

Variable* Resources::FindVariable(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return &variables_.try_emplace(std::string(name), name).first->second;
}

Status Resources::Find(const std::shared_ptr<const Library>& library, std::string_view type,
                       std::string_view name, Create create, void* user, OF_Buffer** resource) {
  const std::lock_guard lock(mutex_);
  auto found = objects_.find(std::tie(library, type, name));
  if (found == objects_.end()) {
    if (create == nullptr) return NoResource(type, name);
    OF_Buffer* made = nullptr;
    OPFORGE_RETURN_IF_ERROR(FromPlugin(create(user, &made)));
    if (made == nullptr)
      return errors::Internal("the function that creates resource '", name, "' returned null");
    std::shared_ptr<OF_Buffer> owner(made, &detail::Release);
    found = objects_.emplace(Key(library, type, name), std::move(owner)).first;
  }
  *resource = found->second.get();
  detail::Retain(*resource);
  return OkStatus();
}

Status Resources::Delete(const std::shared_ptr<const Library>& library, std::string_view type,
                         std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = objects_.find(std::tie(library, type, name));
  if (found == objects_.end()) return NoResource(type, name);
  objects_.erase(found);
  return OkStatus();
}

}  // namespace opforge::host
