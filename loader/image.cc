#include "loader/image.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "framework/host/registry/process_lock.h"
#include "framework/host/text/strings.h"
#include "loader/constructors.h"
#include "loader/elf_file.h"
#include "loader/manifest.h"
#include "loader/plugin_file.h"
#include "loader/private_copy.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

constexpr size_t kMaxOpenCopies = 32;

// Guarded by ProcessLock::kDynamicLinker.
struct Images {
  using ByDigest = std::map<std::string, std::shared_ptr<Image>, std::less<>>;

  ByDigest by_digest;
  std::vector<const std::shared_ptr<Image>*> open;  // Oldest first.

  // Allocates everything that Add needs, so that Add cannot fail and lose track of a mapped image.
  ByDigest::node_type NewEntry(const std::shared_ptr<Image>& image) {
    open.reserve(kMaxOpenCopies);
    return ByDigest{{image->digest, image}}.extract(image->digest);
  }

  void Add(ByDigest::node_type entry) noexcept {
    if (open.size() == kMaxOpenCopies) {
      auto idle =
          std::find_if(open.begin(), open.end(), [](auto* held) { return held->use_count() == 1; });
      if (idle == open.end()) idle = open.begin();
      (**idle)->copy.Close();
      open.erase(idle);
    }
    open.push_back(&by_digest.insert(std::move(entry)).position->second);
  }
};

// Never destroyed, as other threads may still be at work when the process exits.
Images& AllImages() {
  static Images* const images = new Images;
  return *images;
}

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::string digest;
  for (const unsigned long long half : {hash.high64, hash.low64}) {
    detail::AppendNumber(&digest, "%016llx", half);
  }
  return digest;
}

std::string Demangle(const std::string& symbol) {
  if (!StartsWith(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable != nullptr ? readable.get() : symbol;
}

// Rewords what dlopen says about `copy`, a path that means nothing to the user.
Status ExplainDlopen(std::string message, const std::string& copy, const std::string& path,
                     bool lazy_binding) {
  if (const size_t at = message.find(copy); at != message.npos)
    message.replace(at, copy.size(), path);
  constexpr std::string_view kUndefined = ": undefined symbol: ";
  if (const size_t at = message.find(kUndefined); at != message.npos) {
    const std::string user = message.substr(0, at), rest = message.substr(at + kUndefined.size());
    const size_t version = std::min(rest.find(','), rest.size());
    return errors::NotFound(
        user == path ? "it" : user, " uses the symbol '", Demangle(rest.substr(0, version)), "'",
        rest.substr(version),
        ", which nothing defines. Link the source file or library that has it.",
        lazy_binding ? " Lazy binding allows only undefined functions that are called directly, in "
                       "a library linked without -z now."
                     : " If it is a function that is never called, such as the launcher of a "
                       "GPU kernel, load with the option lazy_binding.");
  }
  if (const size_t at = message.find(": cannot open shared object file: No such");
      at != message.npos) {
    return errors::NotFound(
        "it depends on ", message.substr(0, at), ", which was not found. Install ",
        "that library, add its folder to LD_LIBRARY_PATH, or link with -Wl,-rpath.");
  }
  return errors::FailedPrecondition("the dynamic linker refused it: ", message);
}

// AddressSanitizer's runtime ends a process that did not start with it.
Status CheckSanitizer(const ElfFile& elf) {
  const bool is_instrumented =
      std::any_of(elf.symbols.begin(), elf.symbols.end(), [](const ElfFile::Symbol& symbol) {
        return !symbol.is_defined() && symbol.name == "__asan_init";
      });
  if (!is_instrumented || dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) return OkStatus();
  std::string_view runtime = "the path of its runtime library";
  for (const ElfFile::Dependency& dependency : elf.dependencies) {
    if (dependency.name.find("asan") != std::string_view::npos) runtime = dependency.name;
  }
  return errors::FailedPrecondition(
      "it was built with AddressSanitizer, but this program was not. Start the program with ",
      "LD_PRELOAD set to ", runtime, ", or rebuild the plugin without the sanitizer.");
}

// A library that was linked with -ffast-math has a constructor that flushes subnormal numbers to
// zero, for the thread that loads it and for all threads that this thread starts later.
class FloatingPointModeKeeper {
 public:
  FloatingPointModeKeeper() { std::fegetenv(&mode_); }
  FloatingPointModeKeeper(const FloatingPointModeKeeper&) = delete;
  FloatingPointModeKeeper& operator=(const FloatingPointModeKeeper&) = delete;
  ~FloatingPointModeKeeper() { std::fesetenv(&mode_); }

 private:
  std::fenv_t mode_;
};

Status Map(const std::string& path, bool lazy_binding, Image* image) {
  PluginFile plugin_file;
  OPFORGE_RETURN_IF_ERROR(plugin_file.Read(image->content));
  OPFORGE_RETURN_IF_ERROR(plugin_file.ChooseImage());
  const ElfFile& elf = plugin_file.image();
  image->cpu_levels = plugin_file.Levels();
  image->cpu_level = plugin_file.LevelOfImage();
  OPFORGE_RETURN_IF_ERROR(CheckSanitizer(elf));

  const size_t slash = path.rfind('/');
  const auto open = [&](std::string_view bytes, MemoryFile* file, void** handle) {
    OPFORGE_RETURN_IF_ERROR(file->Create(path.substr(slash + 1), bytes));
    errno = 0;
    *handle = dlopen(file->path().c_str(), RTLD_LOCAL | (lazy_binding ? RTLD_LAZY : RTLD_NOW));
    if (*handle != nullptr) return OkStatus();
    // After ENOMEM, dlerror's message is often misleading.
    if (errno == ENOMEM) return errors::ResourceExhausted("the dynamic linker ran out of memory.");
    return ExplainDlopen(dlerror(), file->path(), path, lazy_binding);
  };
  const FloatingPointModeKeeper keeper;
  MemoryFile stub_file;
  void* stub = nullptr;
  if (const std::string bytes = MakeDependencyStub(plugin_file.whole(), elf, path.substr(0, slash));
      !bytes.empty()) {
    OPFORGE_RETURN_IF_ERROR(open(bytes, &stub_file, &stub));
  }
  const std::unique_ptr<void, int (*)(void*)> stub_closer(stub, &dlclose);
  void* plugin = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      open(MakePrivateCopy(plugin_file.image_bytes(), elf), &image->copy, &plugin));
  OPFORGE_RETURN_IF_ERROR(RunConstructors(plugin, elf));

  const auto get_manifest =
      reinterpret_cast<decltype(&OF_PluginManifest)>(dlsym(plugin, kManifestFunction));
  if (get_manifest == nullptr) return errors::InvalidArgument("it hides ", kManifestFunction, ".");
  image->manifest = get_manifest();
  return OkStatus();
}

}  // namespace

Status OpenImage(const std::string& path, bool lazy_binding, std::shared_ptr<const Image>* image) {
  auto fresh = std::make_shared<Image>();
  OPFORGE_RETURN_IF_ERROR(ReadLibraryFile(path, &fresh->content));
  fresh->digest = Digest(fresh->content);

  const ProcessLock lock(ProcessLock::kDynamicLinker);
  *image = FindImage(fresh->digest);
  if (*image != nullptr) return OkStatus();
  auto entry = AllImages().NewEntry(fresh);
  OPFORGE_RETURN_IF_ERROR(Map(path, lazy_binding, fresh.get()));
  if (!RanOutOfMemory(fresh->manifest)) AllImages().Add(std::move(entry));
  *image = std::move(fresh);
  return OkStatus();
}

std::shared_ptr<const Image> FindImage(std::string_view digest) {
  const ProcessLock lock(ProcessLock::kDynamicLinker);
  const auto& images = AllImages().by_digest;
  const auto found = images.find(digest);
  return found == images.end() ? nullptr : found->second;
}

}  // namespace opforge::host
