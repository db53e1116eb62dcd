#include "toolchain/compile/portability.h"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "toolchain/compile/files.h"
#include "toolchain/compile/object.h"
#include "toolchain/portable/old_systems.h"
#include "toolchain/portable/symbol_versions.h"

namespace opforge::toolchain {
namespace {

// Returns nothing if the compiler has no such file.
std::optional<std::string> CompilersFile(const Compiler& compiler, const std::string& name) {
  ProcessResult result;
  if (!RunProcess(compiler.With({"-print-file-name=" + name}), &result).ok() ||
      result.output.rfind('/', 0) != 0) {
    return std::nullopt;
  }
  return RealPath(result.output.substr(0, result.output.find('\n')));
}

// The linker takes what it can from a shared libstdc++ that looks old, and the rest from the static
// one. So exceptions, locales and streams stay those of the process.
Status AddCxxLibraries(const BuildContext& context, Arguments* command) {
  const std::optional<std::string> archive = CompilersFile(context.compiler, "libstdc++.a");
  std::optional<std::string> library =
      ReadFile(CompilersFile(context.compiler, "libstdc++.so").value_or(""));
  if (!archive || !library) return Status();
  CacheEntry entry = context.EntryFor({"old libstdc++", Digest(*library)});
  std::optional<Artifact> aged;
  OPFORGE_RETURN_IF_ERROR(entry.FindOrClaim(&aged));
  if (!aged) {
    NewArtifact made{TemporaryPath(entry.PathOf("")), ".so", std::vector<Dependency>(), {}};
    HideNewExports(&*library);
    OPFORGE_RETURN_IF_ERROR(WriteFile(made.file, *library));
    OPFORGE_RETURN_IF_ERROR(entry.Store(std::move(made), &aged.emplace()));
  }
  Append(command, {"-Wl,--push-state,--no-as-needed", aged->path(), "-Wl,--pop-state", *archive,
                   "-Wl,--exclude-libs," + NameOf(*archive)});
  return Status();
}

Status AddStandIns(BuildContext context, Arguments* command) {
  // The user's flags may choose the machine, but their headers and macros are for their own
  // sources.
  Arguments& flags = context.request.c_flags;
  for (auto flag = flags.begin(); flag != flags.end();) {
    const bool is_for_sources = *flag == "-include" || *flag == "-imacros" || *flag == "-D";
    flag = is_for_sources && flag + 1 != flags.end() ? flags.erase(flag, flag + 2) : flag + 1;
  }
  Append(&flags, {"-w", "-std=gnu11", "-fvisibility=hidden", "-fno-lto"});
  Object object;
  OPFORGE_RETURN_IF_ERROR(Compile(context, context.stand_ins, &object));
  command->push_back(object.artifact->path());
  return Status();
}

// Adds to `added` the libraries that the imports need. Returns whether one was new.
bool AddOldHomes(const std::vector<Import>& imports, std::set<std::string_view>* added,
                 Arguments* command) {
  const size_t before = added->size();
  for (const Import& import : imports) {
    const std::string_view home = OldHomeOf(import.name);
    if (home.empty() || home == "libm.so.6" || !added->insert(home).second) continue;
    Append(command, {"-Wl,--push-state,--no-as-needed", StrCat("-l:", home), "-Wl,--pop-state"});
  }
  return added->size() != before;
}

// The static libstdc++ and the stand-ins have imports of their own, which may take a further link.
Status LinkForOldSystems(const BuildContext& context, const CacheEntry& entry, Step link,
                         std::vector<Import> imports, NewArtifact* made) {
  const auto any = [&](auto holds) { return std::any_of(imports.begin(), imports.end(), holds); };
  const bool needs_cxx = any([](const Import& import) { return IsOfCxxLibrary(import.version); });
  bool must_link = needs_cxx || any([](const Import& import) { return HasStandIn(import.name); });
  if (needs_cxx) OPFORGE_RETURN_IF_ERROR(AddCxxLibraries(context, &link.command));
  if (must_link) OPFORGE_RETURN_IF_ERROR(AddStandIns(context, &link.command));

  std::set<std::string_view> homes;
  while (AddOldHomes(imports, &homes, &link.command) || must_link) {
    must_link = false;
    NewArtifact again{TemporaryPath(entry.PathOf("")), made->extension, {}, {}};
    OPFORGE_RETURN_IF_ERROR(RunStep(context, entry, link, &again));
    unlink(made->file.c_str());
    *made = std::move(again);
    imports = NewImportsOf(ReadFile(made->file).value_or(""));
  }
  std::optional<std::string> image = ReadFile(made->file);
  if (!image) return errors::NotFound("Cannot read the linker's output.");
  DropVersions([](const Import& import) { return !OldHomeOf(import.name).empty(); }, &*image);
  return WriteFile(made->file, *image, 0777);
}

std::string Describe(const Import& import) {
  char* plain = abi::__cxa_demangle(import.name.c_str(), nullptr, nullptr, nullptr);
  std::string text = plain != nullptr && import.name[0] == '_' ? plain : import.name;
  std::free(plain);
  return import.version.empty() ? text : StrCat(text, " (", import.version, ")");
}

}  // namespace

Status MakePortable(const BuildContext& context, const CacheEntry& entry, Step link,
                    NewArtifact* made) {
  // A sanitizer's runtime ties the plugin to this system anyway.
  if (context.request.sanitized) return Status();
  std::vector<Import> imports = NewImportsOf(ReadFile(made->file).value_or(""));
  if (imports.empty()) return Status();
  // After any other failure the plugin is whole, and still serves this system.
  const Status linked = LinkForOldSystems(context, entry, std::move(link), imports, made);
  if (errors::IsCancelled(linked)) return linked;

  imports = NewImportsOf(ReadFile(made->file).value_or(""));
  const Arguments& flags = context.request.link_flags;
  if (imports.empty() || std::count(flags.begin(), flags.end(), "-w") != 0) return Status();
  StrAppend(&made->messages, "warning: the plugin will not load on systems as old as glibc 2.28, ",
            "as it uses ", StrJoin(imports, ", ", Describe), ".\n");
  if (!linked.ok()) StrAppend(&made->messages, linked.message(), "\n");
  return Status();
}

}  // namespace opforge::toolchain
