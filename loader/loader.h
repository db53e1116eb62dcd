// Loader: from a file on disk to a registry, all or nothing.

#ifndef OPFORGE_LOADER_LOADER_H_
#define OPFORGE_LOADER_LOADER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct Image;

struct LoadOptions {
  std::string prefix;
  bool lazy_binding = false;
};

// Where the result of a load goes.
struct Recipient {
  using Prepare = std::function<void(const std::shared_ptr<const Library>&)>;

  Recipient(
      std::shared_ptr<const Library>* result, Prepare first = [](const auto&) {})
      : library(result), prepare(std::move(first)) {}

  std::shared_ptr<const Library>* library;  // Set by a success.
  // Called with the library before the registry changes. Allocate what you need here: if this
  // function throws, the load changes nothing.
  Prepare prepare;
};

// Safe to use from many threads, and across fork(). After a failure the registry is as it was.
class Loader {
 public:
  explicit Loader(Registry* registry) : registry_(registry) {}

  // The same bytes under the same prefix give the library that is already loaded.
  Status Load(std::string_view path, const LoadOptions& options, const Recipient& to);

  // Does what Load does for ops that are linked into the program. The manifest's address identifies
  // them.
  Status LoadManifest(const OF_Manifest* manifest, std::string_view name, const Recipient& to);

  // Replaces `old` with the file at `path`, or at its original path if `path` is empty. The load
  // options stay the same.
  Status Reload(const Library& old, std::string_view path, const Recipient& to);

  Status Unload(const Library& library);

  // The bytes that the library was loaded from, which stay for the life of the process.
  Status Content(const Library& library, std::string_view* content);

 private:
  struct Entry {
    std::shared_ptr<const Library> library;
    const OF_Manifest* manifest = nullptr;
    std::shared_ptr<const Image> image;  // Null for ops that are linked in.
    LoadOptions options;
  };

  // LoadFile and Register replace `old`, which may be null, with a new library.
  Status LoadFile(const std::string& path, const LoadOptions& options, const Library* old,
                  const Recipient& to);
  Status Register(Entry entry, std::string path, const Library* old, const Recipient& to);

  Status FindEntry(const Library& library, std::vector<Entry>::iterator* entry);

  Registry* registry_;
  std::vector<Entry> entries_;  // What is loaded now. Guarded by ProcessLock::kRegistries.
};

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_LOADER_H_
