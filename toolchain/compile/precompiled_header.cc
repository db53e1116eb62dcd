#include "toolchain/compile/precompiled_header.h"

#include <unistd.h>

#include <cstdlib>

#include "toolchain/compile/files.h"
#include "toolchain/compile/watch.h"

namespace opforge::toolchain {
namespace {

// Files in the entry, beside the stored header.
constexpr char kSource[] = "source.h";    // What is compiled.
constexpr char kWanted[] = "wanted";      // A compile has gone without the header.
constexpr char kPending[] = "pending";    // The start time of the compiler that is making it,
constexpr char kFinished[] = "finished";  // which gives its output this name, and then that time.

// After this long, a compiler that has not finished is taken to have been killed.
constexpr int64_t kPendingPatience = 600'000'000'000;

// Arguments: the compiler's output, the name to give it on success, and the compiler's command.
constexpr char kDetachScript[] = R"(
  partial=$1 finished=$2
  shift 2
  (trap '' HUP; nice -n 19 "$@" && mv "$partial" "$finished"; rm -f "$partial") >/dev/null 2>&1 &
)";

Arguments KeyOf(const BuildContext& context, const std::string& header) {
  Arguments words = context.request.cc_flags;
  words.push_back(header);
  return context.KeyOf(words);
}

std::string SourceFor(const std::string& header) { return "#include <" + header + ">\n"; }

int64_t PendingSince(const CacheEntry& entry) {
  return std::atoll(ReadFile(entry.PathOf(kPending)).value_or("0").c_str());
}

NewArtifact FinishedBy(const CacheEntry& entry, int64_t started) {
  return {entry.PathOf(kFinished + std::to_string(started)), ".h.gch", {}, {}};
}

std::string LogOf(const NewArtifact& made) { return made.file + ".log"; }

// Writes the file to precompile, and returns the step that does so.
Step PrepareCompile(const BuildContext& context, const CacheEntry& entry,
                    const std::string& header) {
  const std::string source = entry.PathOf(kSource);
  if (ReadFile(source) != SourceFor(header)) WriteFile(source, SourceFor(header)).IgnoreError();
  Arguments flags = context.request.cc_flags;
  // The cache compares contents. Clang would refuse the header over a file that was only touched.
  if (context.compiler.is_clang) Append(&flags, {"-Xclang", "-fno-pch-timestamp"});
  Append(&flags, {"-x", "c++-header", source});
  return {header, context.compiler.With(flags), source};
}

std::optional<Artifact> Store(const CacheEntry& entry, const std::string& header,
                              const NewArtifact& made) {
  Artifact artifact;
  if (!made.inputs || !entry.Store(made, &artifact).ok()) return std::nullopt;
  // The compiler reads NAME.h itself should it reject NAME.h.gch.
  const std::string fallback = entry.PathOf(artifact.digest() + ".h");
  if (!WriteFile(fallback, SourceFor(header)).ok()) return std::nullopt;
  return artifact;
}

std::optional<Artifact> FindOrMake(const BuildContext& context, const std::string& header) {
  CacheEntry entry = context.EntryFor(KeyOf(context, header));
  if (std::optional<Artifact> found = entry.Find()) return found;

  const int64_t started = PendingSince(entry);
  NewArtifact made = FinishedBy(entry, started);
  const bool finished = access(made.file.c_str(), F_OK) == 0;
  const bool wait = context.request.pch == PchMode::kOn;
  if (!(finished || wait) || !entry.Claim().ok()) return std::nullopt;
  if (std::optional<Artifact> found = entry.Find()) return found;

  if (finished) {
    made.inputs = ReadWatchLog(LogOf(made), kSource, entry.FolderOfEntries(), started);
    unlink(LogOf(made).c_str());
    std::optional<Artifact> stored = Store(entry, header, made);
    unlink(entry.PathOf(kPending).c_str());
    if (stored || !wait) return stored;
  }
  made = FinishedBy(entry, Now());
  if (!RunStep(context, entry, PrepareCompile(context, entry, header), &made).ok())
    return std::nullopt;
  return Store(entry, header, made);
}

}  // namespace

std::optional<PrecompiledHeader> FindPrecompiledHeader(const BuildContext& context,
                                                       const std::string& header) {
  std::optional<Artifact> artifact = FindOrMake(context, header);
  if (!artifact) return std::nullopt;
  const std::string path = FolderOf(artifact->path()) + "/" + artifact->digest() + ".h";
  return PrecompiledHeader{path, std::move(artifact->inputs)};
}

void RequestPrecompiledHeader(const BuildContext& context, const std::string& header) {
  CacheEntry entry = context.EntryFor(KeyOf(context, header));
  if (!entry.Claim().ok()) return;
  if (!ReadFile(entry.PathOf(kWanted))) return WriteFile(entry.PathOf(kWanted), "").IgnoreError();
  if (Now() - PendingSince(entry) < kPendingPatience || entry.Find()) return;

  const int64_t started = Now();
  const NewArtifact made = FinishedBy(entry, started);
  Arguments variables;
  if (!WriteFile(entry.PathOf(kPending), std::to_string(started)).ok() ||
      !StartWatching(context.watch_folder, LogOf(made), &variables).ok()) {
    return;
  }
  const std::string partial = TemporaryPath(made.file);
  Arguments command = {"/bin/sh", "-c",      kDetachScript, "opforge-precompile",
                       partial,   made.file, "env"};
  Append(&command, variables);
  Append(&command, PrepareCompile(context, entry, header).command);
  Append(&command, {"-o", partial});
  ProcessResult ignored;
  RunProcess(command, &ignored).IgnoreError();
}

}  // namespace opforge::toolchain
