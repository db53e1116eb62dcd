#include "toolchain/compile/link.h"

#include <algorithm>

#include "toolchain/compile/files.h"
#include "toolchain/compile/images.h"
#include "toolchain/compile/portability.h"

namespace opforge::toolchain {
namespace {

constexpr uint64_t kMaxCacheBytes = uint64_t{2} << 30;

// Clang leaves its sanitizer runtime out of a shared library unless asked, and keeps the shared
// one where the dynamic loader does not look.
Status AddClangSanitizerRuntime(const Compiler& compiler, Arguments* flags) {
  ProcessResult result;
  OPFORGE_RETURN_IF_ERROR(RunProcess(compiler.With({"-print-runtime-dir"}), &result));
  const std::string folder = result.output.substr(0, result.output.find('\n'));
  Append(flags, {"-shared-libsan", "-Xlinker", "-rpath", "-Xlinker", folder});
  return Status();
}

// Eigen aligns and allocates its matrices differently for each CPU level, so two pieces of code
// that pass them to each other must be compiled for the same one. Returns a library or object of
// the user's that has Eigen's types in its symbols, if the sources use Eigen too.
std::string FindLibraryThatSharesEigen(const Image& image) {
  const auto uses_eigen = [](const Object& object) {
    const std::vector<Dependency>& headers = object.artifact->inputs;
    return std::any_of(headers.begin(), headers.end(), [](const Dependency& header) {
      return header.name.find("/Eigen/") != std::string::npos;
    });
  };
  if (std::none_of(image.objects.begin(), image.objects.end(), uses_eigen)) return "";
  for (const Dependency& input : image.linked->inputs) {
    if (input.kind == Dependency::Kind::kFile &&
        ReadFile(input.name).value_or("").find("N5Eigen") != std::string::npos) {
      return input.name;
    }
  }
  return "";
}

}  // namespace

Status Link(Image* image) {
  const BuildContext& context = image->context;
  const BuildRequest& request = context.request;
  Arguments flags;
  Arguments key = context.KeyOf(request.link_flags);
  key.push_back("for glibc 2.28");
  for (const Object& object : image->objects) {
    flags.push_back(object.artifact->path());
    key.push_back(object.artifact->digest());
  }
  CacheEntry entry = context.EntryFor(key);
  OPFORGE_RETURN_IF_ERROR(entry.FindOrClaim(&image->linked));
  if (image->linked) return Status();

  NewArtifact made{TemporaryPath(entry.PathOf("")), ".so", {}, {}};
  Append(&flags, request.link_flags);
  if (request.sanitized && context.compiler.is_clang) {
    OPFORGE_RETURN_IF_ERROR(AddClangSanitizerRuntime(context.compiler, &flags));
  }
  const Step step = {"Linking" + context.ForLevel(), context.compiler.With(flags), flags[0]};
  OPFORGE_RETURN_IF_ERROR(RunStep(context, entry, step, &made));
  OPFORGE_RETURN_IF_ERROR(MakePortable(context, entry, step, &made));
  OPFORGE_RETURN_IF_ERROR(entry.Store(std::move(made), &image->linked.emplace()));
  TrimCache(context.cache_folder, kMaxCacheBytes);
  return Status();
}

Status Combine(const std::vector<Image>& images, std::optional<Artifact>* plugin) {
  if (images.size() == 1) {
    *plugin = images[0].linked;
    return Status();
  }
  const BuildContext& context = images[0].context;
  Arguments key = {"images"};
  for (const Image& image : images) key.push_back(image.linked->digest());
  CacheEntry entry = context.EntryFor(key);
  OPFORGE_RETURN_IF_ERROR(entry.FindOrClaim(plugin));
  if (*plugin) return Status();

  NewArtifact made{TemporaryPath(entry.PathOf("")), ".so", std::vector<Dependency>(), {}};
  const std::string library = FindLibraryThatSharesEigen(images[0]);
  if (!library.empty()) {
    made.messages = StrCat("warning: the plugin has code for ", context.cpu_level, " only, as ",
                           library, " uses Eigen, whose layout differs between CPU levels. Name ",
                           "the level that the library was built for with --cpu.\n");
  }
  std::string file, image;
  OPFORGE_RETURN_IF_ERROR(images[0].linked->Read(&file));
  for (size_t i = 1; i < images.size() && library.empty(); ++i) {
    OPFORGE_RETURN_IF_ERROR(images[i].linked->Read(&image));
    OPFORGE_RETURN_IF_ERROR(AddImage(images[i].context.cpu_level, image, &file));
  }
  if (const Status written = WriteFile(made.file, file, 0777); !written.ok()) {
    return entry.Unusable(std::string(written.message()));
  }
  return entry.Store(std::move(made), &plugin->emplace());
}

}  // namespace opforge::toolchain
