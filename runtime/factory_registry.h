// FactoryRegistry: the factories of one kind of object, by name. Static registrars add them.

#ifndef OPFORGE_RUNTIME_FACTORY_REGISTRY_H_
#define OPFORGE_RUNTIME_FACTORY_REGISTRY_H_

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/status.h"

namespace opforge::runtime {

// `Factory` is a function pointer. Safe to use from many threads, as a library that is loaded late
// may add to it.
template <typename Factory>
class FactoryRegistry {
 public:
  using Factories = std::map<std::string, Factory, std::less<>>;

  // Registers a factory. Define a Registrar at namespace scope, in a library that is always linked.
  struct Registrar {
    Registrar(std::string name, Factory factory) {
      const std::lock_guard lock(Get().mutex_);
      Get().factories_[std::move(name)] = factory;
    }
  };

  static Factories All() {
    const std::lock_guard lock(Get().mutex_);
    return Get().factories_;
  }

  // Finds a factory by name. `what` names the kind of object in the error, as in "executor".
  static Status Find(std::string_view what, std::string_view name, Factory* factory) {
    const Factories factories = All();
    if (const auto found = factories.find(name); found != factories.end()) {
      *factory = found->second;
      return OkStatus();
    }
    return errors::NotFound("there is no ", what, " '", name,
                            "'. There are: ", StrJoin(factories, ", ", [](const auto& entry) {
                              return StrCat("'", entry.first, "'");
                            }));
  }

 private:
  static FactoryRegistry& Get() {
    static auto* const registry = new FactoryRegistry;
    return *registry;
  }

  std::mutex mutex_;
  Factories factories_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FACTORY_REGISTRY_H_
