#include "toolchain/compile/cuda.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <glob.h>

#include <algorithm>
#include <set>

#include "toolchain/compile/dependency.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

constexpr char kCompiler[] = "/bin/nvcc";
constexpr char kRuntime[] = "/libcudart_static.a";
constexpr int kOldestGpu = 75;

struct Toolkit {
  std::string root, headers, libraries;
};

// The folders are those of NVIDIA's installer, of pip, of conda and of Debian.
std::optional<Toolkit> ToolkitAt(const std::string& root) {
  const auto find = [&](const Arguments& folders, const char* file) {
    const auto has_file = [&](const std::string& folder) {
      return !StampOf(root + folder + file).empty();
    };
    const auto found = std::find_if(folders.begin(), folders.end(), has_file);
    return found == folders.end() ? "" : root + *found;
  };
  const Toolkit toolkit = {
      root, find({"/include", "/targets/x86_64-linux/include"}, "/cuda_runtime.h"),
      find({"/lib64", "/lib", "/targets/x86_64-linux/lib", "/lib/x86_64-linux-gnu"}, kRuntime)};
  const bool is_whole =
      FindProgram(root + kCompiler) && !toolkit.headers.empty() && !toolkit.libraries.empty();
  return is_whole ? std::optional(toolkit) : std::nullopt;
}

// pip puts no nvcc on PATH.
Arguments RootsFromPip() {
  Arguments roots;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (Environment(variable).empty()) continue;
    glob_t found = {};
    glob((Environment(variable) + "/lib/python3*/site-packages/nvidia/cu[0-9][0-9]").c_str(), 0,
         nullptr, &found);
    roots.insert(roots.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
  return roots;
}

Status FindToolkit(const std::string& source, Toolkit* toolkit) {
  const std::string home = Environment("CUDA_HOME");
  Arguments roots = {home};
  if (home.empty()) {
    roots.clear();
    if (const auto nvcc = FindProgram("nvcc"))
      roots = {FolderOf(FolderOf(*nvcc)), FolderOf(FolderOf(RealPath(*nvcc).value_or(*nvcc)))};
    Append(&roots, RootsFromPip());
    roots.push_back("/usr/local/cuda");
  }
  const bool is_hidden = Environment("OPFORGE_CUDA") == "0";
  for (const std::string& root : is_hidden ? Arguments() : roots) {
    if (const std::optional<Toolkit> found = ToolkitAt(root)) return *toolkit = *found, Status();
  }
  if (!home.empty() && !is_hidden) {
    return errors::NotFound("CUDA_HOME is ", home,
                            ", but that folder does not have all of bin/nvcc, ",
                            "cuda_runtime.h and libcudart_static.a. Correct it, or unset it.");
  }
  return errors::NotFound(
      source, " needs the CUDA Toolkit, but none was found on PATH, in the active Python ",
      "environment or in /usr/local/cuda. Install it, set CUDA_HOME, or leave the CUDA ",
      "sources out to build for the CPU alone.");
}

// Machine code for the oldest GPU and for each later generation, which also runs on the rest of its
// generation, and PTX that the driver compiles for any GPU that is newer than the toolkit.
Status AddArchitectures(const std::string& nvcc, Arguments* flags) {
  ProcessResult listed;
  OPFORGE_RETURN_IF_ERROR(RunProcess({nvcc, "--list-gpu-arch"}, &listed));
  std::set<int> numbers;
  for (absl::string_view line : absl::StrSplit(listed.output, '\n')) {
    int number = 0;
    if (absl::ConsumePrefix(&line, "compute_") && absl::SimpleAtoi(line, &number) &&
        (number == kOldestGpu || (number > kOldestGpu && number % 10 == 0))) {
      numbers.insert(number);
    }
  }
  if (numbers.empty())
    return errors::NotFound(nvcc, " lists no GPU that it can compile for:\n", listed.output);
  for (const int number : numbers)
    flags->push_back(StrCat("-gencode=arch=compute_", number, ",code=sm_", number));
  flags->push_back(
      StrCat("-gencode=arch=compute_", *numbers.rbegin(), ",code=compute_", *numbers.rbegin()));
  return Status();
}

}  // namespace

Status PrepareForCuda(const Compiler& host, BuildRequest* request, Compiler* nvcc) {
  const auto source = std::find_if(request->sources.begin(), request->sources.end(), IsCudaSource);
  if (source == request->sources.end()) return Status();
  Toolkit toolkit;
  OPFORGE_RETURN_IF_ERROR(FindToolkit(*source, &toolkit));
  // nvcc objects to a second choice, so the default is only for when the user has made none.
  const auto is_choice = [](const std::string& flag) {
    return absl::StartsWith(flag, "-arch") || absl::StartsWith(flag, "-gencode") ||
           absl::StartsWith(flag, "--gpu-architecture") ||
           absl::StartsWith(flag, "--generate-code");
  };
  if (std::none_of(request->cuda_flags.begin(), request->cuda_flags.end(), is_choice))
    OPFORGE_RETURN_IF_ERROR(AddArchitectures(toolkit.root + kCompiler, &request->cuda_flags));
  *nvcc = {{toolkit.root + kCompiler},
           {toolkit.root, Environment("NVCC_PREPEND_FLAGS"), Environment("NVCC_APPEND_FLAGS")},
           false};
  // nvcc takes a program, but no launcher or flags with it.
  if (host.command.size() == 1) Append(&nvcc->command, {"-ccbin", host.command[0]});

  // First, so that the user's own -D or -U overrides it.
  for (Arguments* flags : {&request->c_flags, &request->cc_flags, &request->cuda_flags}) {
    flags->insert(flags->begin(), "-DGOOGLE_CUDA=1");
  }
  for (Arguments* flags : {&request->c_flags, &request->cc_flags}) {
    // Naming the compiler's own folder would break the C++ library's #include_next.
    if (toolkit.headers != "/usr/include") Append(flags, {"-isystem", toolkit.headers});
  }
  Append(&request->link_flags,
         {"-L", toolkit.libraries, toolkit.libraries + kRuntime, "-ldl", "-lrt"});
  return Status();
}

}  // namespace opforge::toolchain
