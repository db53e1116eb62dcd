#include "toolchain/compile/build.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "toolchain/compile/cuda.h"
#include "toolchain/compile/files.h"
#include "toolchain/compile/precompiled_header.h"
#include "toolchain/compile/prologue.h"
#include "toolchain/compile/step.h"

namespace opforge::toolchain {
namespace {

constexpr uint64_t kMaxCacheBytes = uint64_t{2} << 30;

// Sets `artifact` if it is in the cache, now or once another build that is making it has ended.
// If it is not, the entry is claimed.
Status FindOrClaim(CacheEntry& entry, std::optional<Artifact>* artifact) {
  if ((*artifact = entry.Find())) return Status();
  OPFORGE_RETURN_IF_ERROR(entry.Claim());
  *artifact = entry.Find();
  return Status();
}

struct Object {
  Status status;
  std::optional<Artifact> artifact;
  std::string missed_header;  // One that would have sped up the compile, had it been precompiled.
};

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
  CacheEntry entry(context.cache_folder, key);
  OPFORGE_RETURN_IF_ERROR(FindOrClaim(entry, &object->artifact));
  if (object->artifact) return Status();

  NewArtifact made{TemporaryPath(entry.PathOf("")), ".o", started, {source}, {}, {}};
  // A forced include comes before the source's own, where a precompiled header would have to be.
  const bool forced = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag == "-include" || flag == "-imacros";
  });
  const std::string header =
      request.pch == PchMode::kOff || is_c || is_cuda || forced || needs_statements
          ? ""
          : LeadingHeader(source, request.include_folders, flags);
  std::string precompiled;
  if (auto found = header.empty() ? std::nullopt : FindPrecompiledHeader(context, header)) {
    precompiled = found->path;
    Append(&flags, {"-include", precompiled});
    made.known_inputs = std::move(found->inputs);
  } else {
    object->missed_header = header;
  }
  Append(&flags, {"-MD", "-MP", "-MF", DependencyFileOf(made)});
  OPFORGE_RETURN_IF_ERROR(RunCompiler(is_cuda ? context.nvcc : context.compiler, entry,
                                      "Compiling " + source, flags, &made));

  // The precompiled header's own files are no inputs: they may be newer than this step, and may be
  // trimmed before its result is.
  const auto is_precompiled = [&](const std::string& path) {
    return !precompiled.empty() && FolderOf(path) == FolderOf(precompiled);
  };
  made.inputs.erase(std::remove_if(made.inputs.begin(), made.inputs.end(), is_precompiled),
                    made.inputs.end());
  made.inputs = context.WithShadows(std::move(made.inputs), source);
  return entry.Store(std::move(made), &object->artifact.emplace());
}

size_t CountCpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

// After a failure no further compile starts, so every object before the first error is complete.
std::vector<Object> CompileAll(const BuildContext& context) {
  const Arguments& sources = context.request.sources;
  std::vector<Object> objects(sources.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i; (i = next++) < sources.size();) {
      objects[i].status = Compile(context, sources[i], &objects[i]);
      if (!objects[i].status.ok()) next = sources.size();
    }
  };
  const size_t jobs = context.request.jobs > 0 ? context.request.jobs : CountCpus();
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(jobs, sources.size())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return objects;
}

// Clang leaves its sanitizer runtime out of a shared library unless asked, and keeps the shared
// one where the dynamic loader does not look.
Status AddClangSanitizerRuntime(const Compiler& compiler, Arguments* flags) {
  Arguments command = compiler.command;
  command.push_back("-print-runtime-dir");
  ProcessResult result;
  OPFORGE_RETURN_IF_ERROR(RunProcess(command, &result));
  const std::string folder = result.output.substr(0, result.output.find('\n'));
  Append(flags, {"-shared-libsan", "-Xlinker", "-rpath", "-Xlinker", folder});
  return Status();
}

Status Link(const BuildContext& context, const std::vector<Object>& objects,
            std::optional<Artifact>* plugin) {
  const BuildRequest& request = context.request;
  const int64_t started = Now();
  Arguments flags;
  Arguments key = context.KeyOf(request.link_flags);
  for (const Object& object : objects) {
    flags.push_back(object.artifact->file.path);
    key.push_back(object.artifact->file.digest);
  }
  CacheEntry entry(context.cache_folder, key);
  OPFORGE_RETURN_IF_ERROR(FindOrClaim(entry, plugin));
  if (*plugin) return Status();

  NewArtifact made{TemporaryPath(entry.PathOf("")), ".so", started, {}, {}, {}};
  Append(&flags, request.link_flags);
  if (request.sanitized && context.compiler.is_clang) {
    OPFORGE_RETURN_IF_ERROR(AddClangSanitizerRuntime(context.compiler, &flags));
  }
  // The user's libraries are inputs too. Linkers from before 2020 cannot list them, so the list is
  // asked for only when there are any.
  const auto names_a_file = [](const std::string& flag) { return flag[0] != '-'; };
  if (std::any_of(request.link_flags.begin(), request.link_flags.end(), names_a_file)) {
    Append(&flags, {"-Xlinker", "--dependency-file=" + DependencyFileOf(made)});
  }
  OPFORGE_RETURN_IF_ERROR(RunCompiler(context.compiler, entry, "Linking", flags, &made));
  OPFORGE_RETURN_IF_ERROR(entry.Store(std::move(made), &plugin->emplace()));
  TrimCache(context.cache_folder, kMaxCacheBytes);
  return Status();
}

}  // namespace

Status BuildPlugin(const Arguments& arguments, const BuildEnvironment& environment,
                   BuildResult* result) {
  BuildContext context;
  context.cache_folder = environment.cache_folder;
  OPFORGE_RETURN_IF_ERROR(
      ParseBuildArguments(arguments, environment.include_folder, &context.request));
  OPFORGE_RETURN_IF_ERROR(FindCompiler(environment.cxx, &context.compiler));
  OPFORGE_RETURN_IF_ERROR(PrepareForCuda(context.compiler, &context.request, &context.nvcc));

  if (StampOf(environment.include_folder + "/opforge/plugin_abi.h").empty()) {
    return errors::NotFound("OpForge's headers are not in ", environment.include_folder,
                            ". Keep the include and lib folders of an installation together.");
  }

  *result = {};
  const std::vector<Object> objects = CompileAll(context);
  std::set<std::string> missed_headers;
  for (const Object& object : objects) {
    OPFORGE_RETURN_IF_ERROR(object.status);
    result->warnings += object.artifact->messages;
    if (!object.missed_header.empty()) missed_headers.insert(object.missed_header);
  }
  std::optional<Artifact> plugin;
  OPFORGE_RETURN_IF_ERROR(Link(context, objects, &plugin));
  result->warnings += plugin->messages;
  for (const std::string& header : missed_headers) RequestPrecompiledHeader(context, header);

  const std::string& output = context.request.output;
  result->plugin = output.empty() ? plugin->file.path : output;
  if (output.empty()) return Status();
  const std::optional<std::string> content = ReadFile(plugin->file.path);
  if (!content) return errors::Aborted("The build cache was emptied during the build. Try again.");
  return WriteFile(output, *content, 0777);
}

Status SaveSource(const std::string& text, const std::string& cache_folder, std::string* path) {
  CacheEntry entry(cache_folder, {"source", text});
  *path = entry.PathOf("source.cc");
  OPFORGE_RETURN_IF_ERROR(entry.Claim());
  if (ReadFile(*path) == text) return Status();
  const Status written = WriteFile(*path, text);
  return written.ok() ? written : entry.Unusable(std::string(written.message()));
}

}  // namespace opforge::toolchain
