// The arguments of `opforge build`, sorted into what each step needs.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_REQUEST_H_
#define OPFORGE_TOOLCHAIN_COMPILE_REQUEST_H_

#include <string>

#include "opforge/base/errors.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {

enum class PchMode {
  kAuto,  // Use a precompiled header if there is one; make it in the background once it would pay.
  kOn,    // Make it first, if there is none.
  kOff,
};

struct BuildRequest {
  Arguments sources;
  std::string output;  // If empty, the plugin stays in the cache.
  // Complete lists: OpForge's defaults, then the user's flags, which so override them.
  Arguments c_flags;
  Arguments cc_flags;
  Arguments cuda_flags;
  Arguments link_flags;
  Arguments include_folders;  // In the order of search.
  std::string cpus;           // The value of --cpu; empty for the default.
  std::string target;         // The value of --target, unless that is this machine's kind.
  bool explain = false;
  bool sanitized = false;
  bool has_debug_info = false;
  PchMode pch = PchMode::kAuto;
  int jobs = 0;  // 0: one for each CPU.
};

// Reads sources, `-o FILE`, `-j N`, `--cpu LIST`, `--target NAME`, `--explain`, `--debug`,
// `--sanitize=LIST` and `--pch=MODE`. Any other argument goes to the compilers, the linker or both.
// Fails with InvalidArgument only.
Status ParseBuildArguments(const Arguments& arguments, const std::string& opforge_include_folder,
                           BuildRequest* request);

bool IsCSource(const std::string& path);
// By the ending .cu, or TensorFlow's .cu.cc.
bool IsCudaSource(const std::string& path);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_REQUEST_H_
