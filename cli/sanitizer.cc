#include "cli/sanitizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace opforge::cli {
namespace {

constexpr char kEntryPoint[] = "__asan_init";

// Spares every ordinary plugin the cost of running ldd.
bool MentionsSanitizer(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  if (fd < 0) return false;
  struct stat info = {};
  fstat(fd, &info);
  void* content = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (content == MAP_FAILED) return false;
  const bool found = memmem(content, info.st_size, kEntryPoint, sizeof kEntryPoint) != nullptr;
  munmap(content, info.st_size);
  return found;
}

// The runtime that the dynamic loader would choose for the plugin, or "".
std::string RuntimeOf(const std::string& path) {
  setenv("OPFORGE_PLUGIN", path.c_str(), 1);  // Spares the path any quoting.
  FILE* listing = popen("ldd -- \"$OPFORGE_PLUGIN\" 2>/dev/null", "r");
  unsetenv("OPFORGE_PLUGIN");
  if (listing == nullptr) return "";
  std::string runtime;
  // Each line is as in "\tlibasan.so.8 => /lib/libasan.so.8 (0x7f00)".
  for (char buffer[8192]; std::fgets(buffer, sizeof buffer, listing);) {
    const std::string_view line = buffer;
    const size_t begin = line.find('/');
    if (begin != line.npos &&
        (line.find("\tlibasan.") == 0 || line.find("\tlibclang_rt.asan") == 0)) {
      runtime = line.substr(begin, line.rfind(" (") - begin);
    }
  }
  pclose(listing);
  return runtime;
}

}  // namespace

void RestartWithSanitizerIfNeeded(const std::vector<std::string>& plugins, char** argv) {
  for (const std::string& plugin : plugins) {
    if (!MentionsSanitizer(plugin) || dlsym(RTLD_DEFAULT, kEntryPoint) != nullptr) continue;
    const char* old_value = std::getenv("LD_PRELOAD");
    const std::string preloaded = old_value ? old_value : "";
    const std::string runtime = RuntimeOf(plugin);
    // If it is listed but absent, preloading it has failed once already.
    if (runtime.empty() || preloaded.find(runtime) != std::string::npos) continue;
    setenv("LD_PRELOAD", (runtime + ":" + preloaded).c_str(), 1);
    execv("/proc/self/exe", argv);
  }
}

}  // namespace opforge::cli
