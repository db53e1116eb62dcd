// Loading plugins.

#ifndef OPFORGE_CC_LIBRARY_H_
#define OPFORGE_CC_LIBRARY_H_

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/status.h"
#include "opforge/c_api.h"
#include "opforge/sdk/manifest.h"

namespace opforge {
namespace detail {

// Registers the ops that are linked into this binary, once. Call it before looking up an op.
OPFORGE_HIDDEN inline Status RegisterLinkedOps() {
  if (manifest.ops == nullptr && manifest.kernels == nullptr && manifest.gradients == nullptr &&
      manifest.devices == nullptr && manifest.failure == nullptr) {
    return OkStatus();
  }
  // A failure is not remembered, as it may be for want of memory. Loading twice does no harm.
  static std::atomic<bool> is_loaded = false;
  if (is_loaded) return OkStatus();
  OF_Library* library = nullptr;
  OF_Status* failure = OF_LoadManifest(&manifest, ToAbi("linked into the program"), &library);
  OF_DeleteLibrary(library);
  if (failure == nullptr) is_loaded = true;
  return Status::Adopt(failure);
}

}  // namespace detail

// Adjusts how LoadOpLibrary loads a plugin.
struct LoadOptions {
  std::string prefix;  // Registers each op as "prefix>Op".
  // Lets the library load although it calls functions that nothing defines.
  bool lazy_binding = false;
};

// A handle on a loaded plugin. The plugin stays loaded when the handle is gone.
class OpLibrary {
 public:
  OpLibrary() = default;
  // Takes ownership of a handle that the C API made.
  explicit OpLibrary(OF_Library* adopted) : handle_(adopted, OF_DeleteLibrary) {}

  // Returns what the plugin defines, or null if nothing is loaded.
  const OF_LibraryInfo* info() const { return OF_DescribeLibrary(handle_.get()); }
  // Returns the handle for the C API, which this object and its copies go on owning.
  const OF_Library* handle() const { return handle_.get(); }

  // Reloads the plugin from its own file, or from the file at `path`. New calls and sessions get
  // the new code, and live sessions keep the old code. After a failure the old code still works.
  Status Reload(std::string_view path = "") {
    OF_Library* reloaded = nullptr;
    OPFORGE_RETURN_IF_ERROR(
        Status::Adopt(OF_ReloadLibrary(handle(), detail::ToAbi(path), &reloaded)));
    *this = OpLibrary(reloaded);
    return OkStatus();
  }

  // Unregisters the library's op names. Graphs and sessions that use them keep working.
  Status Unload() { return Status::Adopt(OF_UnloadLibrary(handle())); }

 private:
  std::shared_ptr<OF_Library> handle_;
};

// Registers all of a plugin's ops, or none. Loading the same bytes again does nothing. A plugin is
// native code, with all the rights of the process.
inline Status LoadOpLibrary(std::string_view path, const LoadOptions& options,
                            OpLibrary* library = nullptr) {
  OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
  const OF_LoadOptions abi = {sizeof(abi), options.lazy_binding, detail::ToAbi(options.prefix)};
  OF_Library* handle = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_LoadLibrary(detail::ToAbi(path), &abi, &handle)));
  const OpLibrary loaded(handle);
  if (library != nullptr) *library = loaded;
  return OkStatus();
}

// Loads a plugin with the default options.
inline Status LoadOpLibrary(std::string_view path, OpLibrary* library = nullptr) {
  return LoadOpLibrary(path, LoadOptions(), library);
}

}  // namespace opforge

#endif  // OPFORGE_CC_LIBRARY_H_
