#include "client/c/companions.h"

#include <dlfcn.h>

#include <string>

#include "opforge/base/errors.h"
#include "opforge/c_api.h"

namespace opforge::c_api {
namespace {

// `users` and `builds` are for the message, as in "graph files" and " if it is built with UCX".
template <typename Table>
const Table* Open(const char* file, const char* symbol, const char* users,
                  const char* builds = "") {
  const OF_Installation* installation = nullptr;
  detail::ThrowIfFailed(OF_DescribeInstallation(&installation));
  const std::string path = StrCat(detail::View(installation->library_folder), "/", file);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* found =
      static_cast<const Table*>(library == nullptr ? nullptr : dlsym(library, symbol));
  if (found != nullptr && std::string_view(found->release) == OF_Version()) return found;
  throw Error(errors::FailedPrecondition(
      users, " need ", path, ", which comes with OpForge ", OF_Version(), builds, ": ",
      found == nullptr ? dlerror() : StrCat("it is of release ", found->release)));
}

}  // namespace

const runtime::GraphCodec& Codec() {
  static const auto* const codec =
      Open<runtime::GraphCodec>("libopforge_graphs.so", "opforge_graph_codec", "graph files");
  return *codec;
}

const distributed::ClusterLibrary& Cluster() {
  static const auto* const library = [] {
    const auto* opened = Open<distributed::ClusterLibrary>("libopforge_cluster.so",
                                                           "opforge_cluster_library", "clusters");
    opened->start(&Codec());
    return opened;
  }();
  return *library;
}

const distributed::FabricLibrary& Ucx() {
  static const auto* const library = Open<distributed::FabricLibrary>(
      "libopforge_ucx.so", "opforge_ucx_library", "servers with the transport 'ucx'",
      " only if it was built with UCX's headers (Debian's libucx-dev)");
  return *library;
}

}  // namespace opforge::c_api
