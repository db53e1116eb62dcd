#include "toolchain/compile/torch.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <set>

#include "toolchain/compile/dependency.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

// Follows every #include, whatever #if it stands under, but only into the user's own folders.
bool IncludesTorch(const std::string& path, const Arguments& folders, std::set<std::string>* seen) {
  const std::optional<std::string> real = RealPath(path);
  if (!real || !seen->insert(*real).second) return false;
  const std::string text = ReadFile(path).value_or("");
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const size_t hash = line.find('#');
    if (hash == line.npos || absl::StrContains(line.substr(0, hash), "//")) continue;
    line = absl::StripLeadingAsciiWhitespace(line.substr(hash + 1));
    if (!absl::ConsumePrefix(&line, "include")) continue;
    const std::vector<std::string> parts = absl::StrSplit(line, absl::ByAnyChar("<>\""));
    if (parts.size() < 3) continue;
    const std::string& name = parts[1];
    if (absl::StartsWith(name, "opforge/") && name != "opforge/torch.h") continue;
    if (absl::StartsWith(name, "tensorflow/")) continue;
    if (IsTorchHeader(name) || IncludesTorch(FolderOf(path) + "/" + name, folders, seen))
      return true;
    for (const std::string& folder : folders) {
      if (IncludesTorch(folder + "/" + name, folders, seen)) return true;
    }
  }
  return false;
}

// An extension's own build line names PyTorch's libraries.
void DropTorchLibraries(Arguments* flags) {
  for (size_t i = flags->size(); i-- > 1;) {
    const std::string& name = (*flags)[i];
    const bool is_torchs = name == "torch" || name == "c10" || name == "c10_cuda" ||
                           name == "torch_cpu" || name == "torch_cuda" || name == "torch_python";
    if (is_torchs && (*flags)[i - 1] == "-l")
      flags->erase(flags->begin() + i - 1, flags->begin() + i + 1), --i;
  }
}

}  // namespace

bool IsTorchHeader(const std::string& name) {
  return name == "opforge/torch.h" || absl::StartsWith(name, "torch/") ||
         absl::StartsWith(name, "ATen/") || absl::StartsWith(name, "c10/");
}

Status PrepareForTorch(const std::string& include_folder, const std::string& library_folder,
                       BuildRequest* request) {
  std::set<std::string> seen;
  const auto includes_torch = [&](const std::string& source) {
    return IncludesTorch(source, request->include_folders, &seen);
  };
  if (std::none_of(request->sources.begin(), request->sources.end(), includes_torch))
    return Status();

  const std::string stand_ins = include_folder + "/opforge/torch",
                    library = library_folder + "/libopforge_aten.a";
  if (StampOf(library).empty()) {
    return errors::NotFound("The sources include PyTorch's headers, but this installation lacks ",
                            library, ". In a checkout, run ./dev dist.");
  }
  for (Arguments* flags : {&request->cc_flags, &request->cuda_flags})
    flags->insert(flags->begin(), {"-I", stand_ins});
  Append(&request->cc_flags, {"-idirafter", stand_ins + "/no_cuda"});
  // PyTorch's own builds define these, so that at::Half and CUDA's type do not make calls
  // ambiguous.
  request->cuda_flags.insert(
      request->cuda_flags.begin(),
      {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
       "-D__CUDA_NO_HALF2_OPERATORS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__"});
  DropTorchLibraries(&request->link_flags);
  request->link_flags.push_back(library);
  return Status();
}

}  // namespace opforge::toolchain
