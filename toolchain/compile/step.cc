#include "toolchain/compile/step.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "framework/host/cpu/cpu.h"
#include "toolchain/compile/watch.h"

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

Status RunStep(const BuildContext& context, const CacheEntry& entry, const Step& step,
               NewArtifact* made) {
  const std::string log = made->file + ".log";
  ProcessOptions options = {{}, context.should_stop};
  if (const Status status = StartWatching(context.watch_folder, log, &options.variables);
      !status.ok()) {
    return entry.Unusable(std::string(status.message()));
  }
  Arguments command = step.command;
  Append(&command, {"-o", made->file});
  ProcessResult result;
  const int64_t started = Now();
  const Status status = RunProcess(command, &result, options);
  if (result.succeeded)
    made->inputs = ReadWatchLog(log, step.first_input, entry.FolderOfEntries(), started);
  unlink(log.c_str());
  made->messages = result.output;
  if (result.succeeded) return Status();

  unlink(made->file.c_str());
  OPFORGE_RETURN_IF_ERROR(status);
  for (const char* symptom : {"No space left on device", "Disk quota exceeded"}) {
    if (result.output.find(symptom) != std::string::npos) {
      return entry.Unusable(step.what + " failed: " + symptom + ".");
    }
  }
  result.output.erase(result.output.find_last_not_of('\n') + 1);
  return errors::FailedPrecondition(step.what, " failed:\n", result.output);
}

}  // namespace opforge::toolchain
