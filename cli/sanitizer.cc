#include "cli/sanitizer.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "framework/host/file/read_file.h"
#include "framework/host/text/strings.h"

namespace opforge::cli {
namespace {

constexpr char kEntryPoint[] = "__asan_init";

// Spares every ordinary plugin the cost of running ldd.
bool MentionsSanitizer(const std::string& path) {
  host::MappedFile file;
  return file.Open(path).ok() && !file.bytes().empty() &&
         memmem(file.bytes().data(), file.bytes().size(), kEntryPoint, sizeof kEntryPoint) !=
             nullptr;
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
        (StartsWith(line, "\tlibasan.") || StartsWith(line, "\tlibclang_rt.asan"))) {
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
