#include "toolchain/compile/cuda.h"

#include <algorithm>

#include "toolchain/compile/dependency.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

constexpr char kCompiler[] = "/bin/nvcc";
constexpr char kRuntime[] = "/lib64/libcudart_static.a";

std::optional<std::string> FindToolkit() {
  if (Environment("OPFORGE_CUDA") == "0") return std::nullopt;
  Arguments roots = {Environment("CUDA_HOME")};
  if (const auto nvcc = RealPath(FindProgram("nvcc").value_or("")))
    roots.push_back(FolderOf(FolderOf(*nvcc)));
  roots.push_back("/usr/local/cuda");
  for (const std::string& root : roots) {
    if (!root.empty() && FindProgram(root + kCompiler) && !StampOf(root + kRuntime).empty())
      return root;
  }
  return std::nullopt;
}

}  // namespace

Status PrepareForCuda(const Compiler& host, BuildRequest* request, Compiler* nvcc) {
  const auto source = std::find_if(request->sources.begin(), request->sources.end(), IsCudaSource);
  if (source == request->sources.end()) return Status();
  const std::optional<std::string> root = FindToolkit();
  if (!root) {
    return errors::NotFound(
        *source,
        " needs the CUDA Toolkit, but none was found in $CUDA_HOME, on PATH or in "
        "/usr/local/cuda. ",
        "Install it, or leave the CUDA sources out to build for the CPU alone.");
  }
  *nvcc = {{*root + kCompiler},
           {*root, Environment("NVCC_PREPEND_FLAGS"), Environment("NVCC_APPEND_FLAGS")},
           false};
  // nvcc takes a program, but no launcher or flags with it.
  if (host.command.size() == 1) Append(&nvcc->command, {"-ccbin", host.command[0]});

  // First, so that the user's own -D or -U overrides it.
  for (Arguments* flags : {&request->c_flags, &request->cc_flags, &request->cuda_flags}) {
    flags->insert(flags->begin(), "-DGOOGLE_CUDA=1");
  }
  for (Arguments* flags : {&request->c_flags, &request->cc_flags}) {
    Append(flags, {"-isystem", *root + "/include"});
  }
  Append(&request->link_flags, {"-L", *root + "/lib64", *root + kRuntime, "-ldl", "-lrt"});
  return Status();
}

}  // namespace opforge::toolchain
