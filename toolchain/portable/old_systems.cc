#include "toolchain/portable/old_systems.h"

#include <array>
#include <cstdio>
#include <string>
#include <utility>

namespace opforge::toolchain {
namespace {

using Number = std::array<int, 3>;

constexpr std::pair<std::string_view, Number> kNewest[] = {
    {"GLIBC_", {2, 28, 0}}, {"GLIBCXX_", {3, 4, 24}}, {"CXXABI_", {1, 3, 11}}, {"GCC_", {7, 0, 0}}};

// In these lists each name ends with a blank, or with a star that stands for any ending.
constexpr std::pair<std::string_view, std::string_view> kOldHomes[] = {
    {"libdl.so.2", "dladdr dladdr1 dlclose dlerror dlinfo dlmopen dlopen dlsym dlvsym "},
    {"libm.so.6", "exp exp10 exp10f exp2 fmod fmodf hypot hypotf log log2 pow "},
    {"librt.so.1", "aio_* mq_* shm_open shm_unlink "},
    {"libutil.so.1", "forkpty openpty "},
    {"libpthread.so.0", "call_once cnd_* mtx_* pthread_* sem_* thrd_* tss_* "}};

// These match the stars above, but are new.
constexpr std::string_view kNewThreadFunctions =
    "pthread_attr_getsigmask_np pthread_attr_setsigmask_np pthread_clockjoin_np "
    "pthread_cond_clockwait pthread_gettid_np pthread_mutex_clocklock pthread_rwlock_clock* "
    "sem_clockwait ";

constexpr std::string_view kStandIns =
    "__isoc23_fscanf __isoc23_sscanf __isoc23_strtol __isoc23_strtoll __isoc23_strtoul "
    "__isoc23_strtoull __libc_single_threaded fstat fstat64 fstatat fstatat64 gettid lstat lstat64 "
    "pthread_cond_clockwait pthread_mutex_clocklock stat stat64 ";

bool Opens(std::string_view text, std::string_view start) { return text.rfind(start, 0) == 0; }

bool IsListed(std::string_view name, std::string_view list) {
  for (size_t end = 0; (end = list.find(' ')) != list.npos; list.remove_prefix(end + 1)) {
    if (list[end - 1] == '*' ? Opens(name, list.substr(0, end - 1)) : name == list.substr(0, end))
      return true;
  }
  return false;
}

}  // namespace

bool IsTooNew(std::string_view version) {
  for (const auto& [family, newest] : kNewest) {
    if (!Opens(version, family)) continue;
    Number number = {};
    const std::string digits(version.substr(family.size()));
    std::sscanf(digits.c_str(), "%4d.%4d.%4d", &number[0], &number[1], &number[2]);
    return number > newest;
  }
  return false;
}

bool IsOfCxxLibrary(std::string_view version) {
  return Opens(version, "GLIBCXX_") || Opens(version, "CXXABI_");
}

std::string_view OldHomeOf(std::string_view function) {
  if (IsListed(function, kNewThreadFunctions)) return {};
  for (const auto& [library, functions] : kOldHomes) {
    if (IsListed(function, functions)) return library;
  }
  return {};
}

bool HasStandIn(std::string_view symbol) { return IsListed(symbol, kStandIns); }

}  // namespace opforge::toolchain
