#include "toolchain/compile/object.h"

#include <algorithm>

#include "toolchain/compile/files.h"
#include "toolchain/compile/precompiled_header.h"
#include "toolchain/compile/prologue.h"

namespace opforge::toolchain {

Status Compile(const BuildContext& context, const std::string& source, Object* object) {
  const BuildRequest& request = context.request;
  const int64_t started = Now();
  const std::optional<std::string> text = ReadFile(source);
  if (!text) return errors::NotFound("Cannot read the source file ", source, ".");

  const bool is_c = IsCSource(source), is_cuda = IsCudaSource(source);
  Arguments flags = is_cuda ? request.cuda_flags : is_c ? request.c_flags : request.cc_flags;
  const bool needs_statements = HasElseAfterRequires(*text);
  if (needs_statements) flags.push_back("-DOPFORGE_REQUIRES_SEMICOLON");
  Append(&flags, {"-c", "-x", is_cuda ? "cu" : is_c ? "c" : "c++", source});
  Arguments key = context.KeyOf(flags);
  if (is_cuda) Append(&key, context.nvcc.identity);
  key.push_back(Digest(*text));  // So that going back to an earlier text is a hit.
  CacheEntry entry = context.EntryFor(key);
  OPFORGE_RETURN_IF_ERROR(entry.FindOrClaim(&object->artifact));
  if (object->artifact) return Status();

  NewArtifact made{TemporaryPath(entry.PathOf("")), ".o", {}, {}};
  // A forced include comes before the source's own, where a precompiled header would have to be.
  const bool forced = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag == "-include" || flag == "-imacros";
  });
  const std::string header =
      request.pch == PchMode::kOff || is_c || is_cuda || forced || needs_statements
          ? ""
          : LeadingHeader(source, request.include_folders, flags);
  const std::optional<PrecompiledHeader> precompiled =
      header.empty() ? std::nullopt : FindPrecompiledHeader(context, header);
  if (precompiled) {
    Append(&flags, {"-include", precompiled->path});
  } else {
    object->missed_header = header;
  }
  const Step step = {"Compiling " + source + context.ForLevel(),
                     (is_cuda ? context.nvcc : context.compiler).With(flags), source};
  OPFORGE_RETURN_IF_ERROR(RunStep(context, entry, step, &made));
  // The key stands for the text as it was read above.
  if (!Dependency::Record(Dependency::Kind::kFile, source, started)) made.inputs.reset();
  if (precompiled && made.inputs)
    made.inputs->insert(made.inputs->end(), precompiled->inputs.begin(), precompiled->inputs.end());
  return entry.Store(std::move(made), &object->artifact.emplace());
}

}  // namespace opforge::toolchain
