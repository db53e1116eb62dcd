#include "toolchain/compile/step.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <set>

#include "framework/host/cpu/cpu.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {

Arguments BuildContext::KeyOf(const Arguments& words) const {
  Arguments key = compiler.identity;
  Append(&key, words);
  // A cache in a home folder may serve machines with different CPUs.
  if (std::any_of(key.begin(), key.end(),
                  [](const auto& word) { return word == "-march=native"; })) {
    key.push_back(StrJoin(host::CpuFeatures::OfThisCpu().Names(), " "));
  }
  // Debug information records the working folder.
  if (char folder[PATH_MAX]; request.has_debug_info && getcwd(folder, sizeof folder)) {
    key.push_back(folder);
  }
  return key;
}

std::vector<std::string> BuildContext::WithShadows(std::vector<std::string> headers,
                                                   const std::string& source) const {
  // The last folder is OpForge's. Its hundreds of headers would double the cost of a cache hit.
  Arguments folders = {FolderOf(source)};
  folders.insert(folders.end(), request.include_folders.begin(), request.include_folders.end() - 1);
  std::set<std::string> shadows;
  for (const std::string& header : headers) {
    for (size_t found = 1; found < folders.size(); ++found) {
      // The compiler reports "./a/b.h" as "a/b.h".
      std::string prefix = folders[found] + (folders[found].back() == '/' ? "" : "/");
      if (prefix.rfind("./", 0) == 0) prefix.erase(0, 2);
      if (header.rfind(prefix, 0) != 0 || (prefix.empty() && header[0] == '/')) continue;
      for (size_t earlier = 0; earlier < found; ++earlier) {
        shadows.insert(folders[earlier] + "/" + header.substr(prefix.size()));
      }
    }
  }
  headers.insert(headers.end(), shadows.begin(), shadows.end());
  return headers;
}

Status RunCompiler(const Compiler& compiler, const CacheEntry& entry, const std::string& what,
                   const Arguments& flags, NewArtifact* made) {
  Arguments command = compiler.command;
  Append(&command, flags);
  Append(&command, {"-o", made->file});
  ProcessResult result;
  OPFORGE_RETURN_IF_ERROR(RunProcess(command, &result));
  TakeDependencyFile(made);
  made->messages = result.output;
  if (result.succeeded) return Status();

  unlink(made->file.c_str());
  for (const char* symptom : {"No space left on device", "Disk quota exceeded"}) {
    if (result.output.find(symptom) != std::string::npos) {
      return entry.Unusable(what + " failed: " + symptom + ".");
    }
  }
  result.output.erase(result.output.find_last_not_of('\n') + 1);
  return errors::FailedPrecondition(what, " failed:\n", result.output);
}

void TakeDependencyFile(NewArtifact* made) {
  const std::string path = DependencyFileOf(*made);
  Append(&made->inputs, ParseDependencyFile(ReadFile(path).value_or("")));
  unlink(path.c_str());
}

}  // namespace opforge::toolchain
