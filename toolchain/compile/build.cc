#include "toolchain/compile/build.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <set>

#include "framework/host/cpu/usable_cpus.h"
#include "toolchain/compile/cpu_targets.h"
#include "toolchain/compile/cuda.h"
#include "toolchain/compile/files.h"
#include "toolchain/compile/link.h"
#include "toolchain/compile/loop_report.h"
#include "toolchain/compile/precompiled_header.h"
#include "toolchain/compile/torch.h"

namespace opforge::toolchain {
namespace {

using Job = std::function<Status()>;

// After a failure no further step starts. Returns the failure of the earliest step that has one.
Status RunInParallel(const std::vector<Job>& steps, const BuildContext& context) {
  std::vector<Status> results(steps.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i; (i = next++) < steps.size();) {
      results[i] = steps[i]();
      if (!results[i].ok()) next = steps.size();
    }
  };
  static const int cpus = host::CountUsableCpus();
  const size_t jobs = context.request.jobs > 0 ? context.request.jobs : cpus;
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(jobs, steps.size())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) {
    // The helpers stop only when this thread has asked.
    while (helper.wait_for(kStopCheckInterval) != std::future_status::ready) {
      if (context.should_stop) context.should_stop();
    }
    helper.get();
  }
  for (const Status& result : results) OPFORGE_RETURN_IF_ERROR(result);
  return Status();
}

// Gives each image its context.
Status Plan(const Arguments& arguments, const BuildEnvironment& environment,
            std::vector<Image>* images) {
  BuildContext context;
  context.cache_folder = environment.cache_folder;
  context.watch_folder = environment.library_folder + "/watch";
  context.stand_ins = FolderOf(environment.include_folder) + "/share/opforge/old_glibc.c";
  context.should_stop = environment.should_stop;
  OPFORGE_RETURN_IF_ERROR(
      ParseBuildArguments(arguments, environment.include_folder, &context.request));
  OPFORGE_RETURN_IF_ERROR(
      PrepareForTorch(environment.include_folder, environment.library_folder, &context.request));
  OPFORGE_RETURN_IF_ERROR(FindCompiler(environment.cxx, context.request.target, &context.compiler));
  OPFORGE_RETURN_IF_ERROR(PrepareForCuda(context.compiler, &context.request, &context.nvcc));
  // Clang would leave out the members of a class that this source does not construct, like Tensor.
  if (context.compiler.is_clang && context.request.has_debug_info) {
    context.request.cc_flags.insert(context.request.cc_flags.begin(), "-fstandalone-debug");
  }
  std::vector<CpuTarget> targets;
  OPFORGE_RETURN_IF_ERROR(ChooseCpuTargets(context.request, context.compiler, &targets));
  for (const CpuTarget& target : targets) {
    BuildContext& own = images->emplace_back(Image{context, {}, {}}).context;
    own.cpu_level = target.name;
    own.is_first_level = images->size() == 1;
    for (Arguments* flags :
         {&own.request.c_flags, &own.request.cc_flags, &own.request.link_flags}) {
      flags->insert(flags->begin(), target.flags.begin(), target.flags.end());
      // The first level gives the source's warnings. Eigen's wider code has some of its own.
      if (!own.is_first_level) flags->push_back("-w");
    }
  }
  return Status();
}

// A CUDA source has the same flags for every level, so the cache compiles it once. Its later copies
// come last, where they do not keep a job waiting.
Status CompileAndLink(Arguments sources, const std::string& note, std::vector<Image>* images) {
  sources.push_back(note);
  std::vector<Job> compiles, repeats, links;
  for (Image& image : *images) {
    image.objects.resize(sources.size());
    links.push_back([&] { return Link(&image); });
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    for (Image& image : *images) {
      const bool is_repeat = IsCudaSource(sources[i]) && !image.context.is_first_level;
      (is_repeat ? repeats : compiles).push_back([&, i] {
        return Compile(image.context, sources[i], &image.objects[i]);
      });
    }
  }
  compiles.insert(compiles.end(), repeats.begin(), repeats.end());
  OPFORGE_RETURN_IF_ERROR(RunInParallel(compiles, images->front().context));
  return RunInParallel(links, images->front().context);
}

// A warning that every level gives is kept once.
std::string WarningsOf(const std::vector<Image>& images, const Artifact& plugin) {
  std::string warnings;
  std::set<std::string> seen;
  const auto add = [&](const Artifact& artifact) {
    if (seen.insert(artifact.messages).second) warnings += artifact.messages;
  };
  for (const Image& image : images) {
    for (const Object& object : image.objects) add(*object.artifact);
    add(*image.linked);
  }
  add(plugin);
  return warnings;
}

void RequestMissedHeaders(const Image& image) {
  std::set<std::string> headers;
  for (const Object& object : image.objects) headers.insert(object.missed_header);
  headers.erase("");
  for (const std::string& header : headers) RequestPrecompiledHeader(image.context, header);
}

// Compiles the sources again, for the compiler's remarks alone.
Status ExplainLoops(BuildContext context, const std::string& sdk_folder, std::string* text) {
  for (Arguments* flags : {&context.request.c_flags, &context.request.cc_flags}) {
    Append(flags, RemarkFlags(context.compiler.is_clang));
  }
  context.request.pch = PchMode::kOff;
  LoopReport report(sdk_folder);
  for (const std::string& source : context.request.sources) {
    if (IsCudaSource(source)) continue;
    Object object;
    OPFORGE_RETURN_IF_ERROR(Compile(context, source, &object));
    report.AddRemarks(object.artifact->messages);
  }
  *text += report.Text(context.cpu_level);
  return Status();
}

}  // namespace

Status BuildPlugin(const Arguments& arguments, const BuildEnvironment& environment,
                   BuildResult* result) {
  std::vector<Image> images;
  OPFORGE_RETURN_IF_ERROR(Plan(arguments, environment, &images));
  const BuildRequest& request = images.front().context.request;
  const std::string note = environment.include_folder + "/opforge/sdk/cpu_note.h";
  if (StampOf(note).empty()) {
    return errors::NotFound("OpForge's headers are not in ", environment.include_folder,
                            ". Keep the include and lib folders of an installation together.");
  }
  OPFORGE_RETURN_IF_ERROR(CompileAndLink(request.sources, note, &images));
  std::optional<Artifact> plugin;
  OPFORGE_RETURN_IF_ERROR(Combine(images, &plugin));
  *result = {request.output.empty() ? plugin->path() : request.output, WarningsOf(images, *plugin)};
  for (const Image& image : images) RequestMissedHeaders(image);
  if (request.explain) {
    OPFORGE_RETURN_IF_ERROR(
        ExplainLoops(images.back().context, environment.include_folder, &result->warnings));
  }

  if (request.output.empty()) return Status();
  std::string content;
  OPFORGE_RETURN_IF_ERROR(plugin->Read(&content));
  return WriteFile(request.output, content, 0777);
}

Status ListCompiles(const Arguments& arguments, const BuildEnvironment& environment,
                    std::vector<Arguments>* commands) {
  std::vector<Image> images;
  OPFORGE_RETURN_IF_ERROR(Plan(arguments, environment, &images));
  const BuildContext& context = images.back().context;
  for (const std::string& source : context.request.sources) {
    Arguments& command = commands->emplace_back(context.compiler.command);
    Append(&command, IsCSource(source) ? context.request.c_flags : context.request.cc_flags);
    Append(&command, {"-c", "-x",
                      IsCudaSource(source) ? "cuda"
                      : IsCSource(source)  ? "c"
                                           : "c++",
                      source});
  }
  return Status();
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
