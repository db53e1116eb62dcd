#include "toolchain/compile/cpu_targets.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "framework/host/cpu/cpu.h"
#include "framework/host/text/strings.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

using host::CpuLevel;

#ifdef __x86_64__
constexpr bool kHasLevels = true;
#else
constexpr bool kHasLevels = false;
#endif

// Compilers from before 2021 do not know the names of the levels, so each extension is named.
CpuTarget TargetFor(CpuLevel level) {
  CpuTarget target = {std::string(host::NameOf(level)), {"-march=x86-64"}};
  for (const std::string_view name : host::CpuFeatures(level).Names()) {
    target.flags.push_back(StrCat("-m", name));
  }
  return target;
}

bool ChoosesCpu(const std::string& word) {
  const std::string program = NameOf(word);
  const bool is_cross_compiler = word[0] != '-' && program.find("-linux-") != std::string::npos &&
                                 !StartsWith(program, "x86_64");
  return is_cross_compiler || word == "-m32" || word == "-target" ||
         StartsWith(word, "--target=") || StartsWith(word, "-march=");
}

Status DefaultTargets(const BuildRequest& request, const Compiler& compiler,
                      std::vector<CpuTarget>* targets) {
  if (std::any_of(request.cc_flags.begin(), request.cc_flags.end(), ChoosesCpu) ||
      std::any_of(compiler.command.begin(), compiler.command.end(), ChoosesCpu)) {
    *targets = {{}};
    return Status();
  }
  host::CpuFeatures allowed;
  if (const Status status = host::AllowedCpuFeatures(&allowed); !status.ok()) {
    return errors::FailedPrecondition(status.message(), ".");
  }
  *targets = {TargetFor(CpuLevel::kBaseline)};
  if (allowed.LevelOffered() >= CpuLevel::kV3)
    targets->push_back(TargetFor(allowed.LevelOffered()));
  return Status();
}

// An Arm CPU has one level, and a cross build is for the other machine's baseline.
Status OnlyTarget(const BuildRequest& request, std::vector<CpuTarget>* targets) {
  const std::string machine = request.target.empty() ? "aarch64" : request.target;
  *targets = {{machine, {}}};
  const bool is_native = request.cpus == "native" && request.target.empty();
  if (!request.cpus.empty() && request.cpus != "all" && request.cpus != machine && !is_native) {
    return errors::InvalidArgument("--cpu takes all or ", machine, " in a build for ", machine,
                                   ", but got '", request.cpus, "'.");
  }
  return Status();
}

}  // namespace

Status ChooseCpuTargets(const BuildRequest& request, const Compiler& compiler,
                        std::vector<CpuTarget>* targets) {
  if (!request.target.empty() || !kHasLevels) return OnlyTarget(request, targets);
  if (request.cpus.empty()) return DefaultTargets(request, compiler, targets);
  std::set<CpuLevel> levels;
  bool native = false;
  std::istringstream names(request.cpus);
  for (std::string name; std::getline(names >> std::ws, name, ',');) {
    if (const std::optional<CpuLevel> level = host::CpuLevelNamed(name)) {
      levels.insert(*level);
    } else if (name == "all") {
      levels.insert({CpuLevel::kBaseline, CpuLevel::kV3, CpuLevel::kV4});
    } else if (name == "native") {
      native = true;
    } else {
      levels.clear();
      native = false;
      break;
    }
  }
  targets->clear();
  for (const CpuLevel level : levels) targets->push_back(TargetFor(level));
  if (native) targets->push_back({"native", {"-march=native"}});
  if (!targets->empty()) return Status();
  return errors::InvalidArgument(
      "--cpu takes all, native, x86-64, x86-64-v2, x86-64-v3 or x86-64-v4, or several with commas "
      "between them, but got '",
      request.cpus, "'.");
}

}  // namespace opforge::toolchain
