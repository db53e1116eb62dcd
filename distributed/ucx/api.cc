#include "distributed/ucx/api.h"

#include <dlfcn.h>

#include <csignal>
#include <iterator>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::distributed::ucx {
namespace {

constexpr char kLibrary[] = "libucp.so.0";
constexpr std::pair<unsigned, unsigned> kOldestRelease = {1, 13};

// UCX takes over these signals as it loads. SIGHUP reloads a server's plugins, and Go and Java
// need the others, so they get their handlers back.
void* OpenAndKeepSignals() {
  constexpr int kSignals[] = {SIGHUP, SIGILL, SIGSEGV, SIGBUS, SIGFPE};
  struct sigaction actions[std::size(kSignals)];
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], nullptr, &actions[i]);
  stack_t stack = {};
  sigaltstack(nullptr, &stack);
  void* library = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
  sigaltstack(&stack, nullptr);
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &actions[i], nullptr);
  return library;
}

[[noreturn]] void Unusable(std::string_view why) {
  throw Error(errors::FailedPrecondition(
      "the transport 'ucx' needs UCX ", kOldestRelease.first, ".", kOldestRelease.second,
      " or later: ", why, ". Install it (Debian's package is libucx0), or name the folder of ",
      kLibrary, " in LD_LIBRARY_PATH"));
}

template <typename Function>
void Find(void* library, const char* name, Function* function) {
  *function = reinterpret_cast<Function>(dlsym(library, name));
  if (*function == nullptr) Unusable(StrCat(kLibrary, " has no ", name));
}

Functions Load() {
  void* library = OpenAndKeepSignals();
  if (library == nullptr) Unusable(dlerror());
  Functions api;
#define OPFORGE_FIND(name) Find(library, #name, &api.name);
  OPFORGE_FOR_EACH_UCX_FUNCTION(OPFORGE_FIND)
#undef OPFORGE_FIND
  unsigned patch = 0;
  api.ucp_get_version(&api.major, &api.minor, &patch);
  if (std::pair(api.major, api.minor) < kOldestRelease)
    Unusable(StrCat("this machine has ", api.major, ".", api.minor));
  return api;
}

}  // namespace

const Functions& Api() {
  static const Functions kApi = Load();
  return kApi;
}

Status Check(ucs_status_t status, std::string_view what) {
  if (status == UCS_OK) return OkStatus();
  return errors::Unavailable("UCX cannot ", what, ": ", Api().ucs_status_string(status));
}

}  // namespace opforge::distributed::ucx
