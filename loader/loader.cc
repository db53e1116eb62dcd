#include "loader/loader.h"

#include <algorithm>
#include <utility>

#include "framework/host/registry/process_lock.h"
#include "framework/host/registry/standard.h"
#include "framework/host/spec/scanner.h"
#include "framework/host/text/strings.h"
#include "loader/files.h"
#include "loader/image.h"
#include "loader/manifest.h"

namespace opforge::host {

Status Loader::Load(std::string_view path, const LoadOptions& options, const Recipient& to) {
  if (path.empty()) return errors::InvalidArgument("Cannot load a library: the path is empty.");
  const std::string absolute = AbsolutePath(path);
  return errors::InContext(LoadFile(absolute, options, nullptr, to), "Cannot load ", absolute);
}

Status Loader::LoadManifest(const OF_Manifest* manifest, std::string_view name,
                            const Recipient& to) {
  const std::string path = StartsWith(name, "<") ? std::string(name) : StrCat("<", name, ">");
  return errors::InContext(Register({nullptr, manifest, nullptr, {}}, path, nullptr, to),
                           "Cannot load ", path);
}

Status Loader::Reload(const Library& old, std::string_view path, const Recipient& to) {
  const std::string context = "Cannot reload " + (path.empty() ? old.path : AbsolutePath(path));
  Entry current;
  {
    const ProcessLock lock(ProcessLock::kRegistries);
    std::vector<Entry>::iterator entry;
    OPFORGE_RETURN_IF_ERROR(errors::InContext(FindEntry(old, &entry), context));
    current = *entry;
  }
  if (path.empty() && current.image == nullptr) {
    return errors::FailedPrecondition(context, ": its ops are linked into the program.");
  }
  return errors::InContext(
      LoadFile(path.empty() ? old.path : AbsolutePath(path), current.options, &old, to), context);
}

Status Loader::Unload(const Library& library) {
  const ProcessLock lock(ProcessLock::kRegistries);
  std::vector<Entry>::iterator entry;
  OPFORGE_RETURN_IF_ERROR(
      errors::InContext(FindEntry(library, &entry), "Cannot unload ", library.path));
  OPFORGE_RETURN_IF_ERROR(registry_->Update(&library, nullptr));
  entries_.erase(entry);
  return OkStatus();
}

Status Loader::Content(const Library& library, std::string_view* content) {
  const std::shared_ptr<const Image> image = FindImage(library.digest);
  *content = image == nullptr ? std::string_view() : image->content;
  return OkStatus();
}

Status Loader::LoadFile(const std::string& path, const LoadOptions& options, const Library* old,
                        const Recipient& to) {
  if (!options.prefix.empty() && !IsName(options.prefix)) {
    return errors::InvalidArgument("'", options.prefix,
                                   "' cannot be a prefix. Use a letter and then ",
                                   "letters, digits or underscores, as in 'v2', with no '>'.");
  }
  std::shared_ptr<const Image> image;
  OPFORGE_RETURN_IF_ERROR(OpenImage(path, options.lazy_binding, &image));
  return Register({nullptr, image->manifest, image, options}, path, old, to);
}

Status Loader::Register(Entry entry, std::string path, const Library* old, const Recipient& to) {
  const ProcessLock lock(ProcessLock::kRegistries);
  entries_.reserve(entries_.size() + 1);  // Nothing may fail once the registry has changed.
  auto replaced = entries_.end();
  if (old != nullptr) OPFORGE_RETURN_IF_ERROR(FindEntry(*old, &replaced));
  for (const Entry& loaded : entries_) {
    if (loaded.manifest != entry.manifest || loaded.options.prefix != entry.options.prefix)
      continue;
    if (old != nullptr && old != loaded.library.get()) {
      return errors::AlreadyExists("the same bytes are loaded already, from ", loaded.library->path,
                                   ". Unload ", old->path, " instead.");
    }
    to.prepare(loaded.library);
    *to.library = loaded.library;
    return OkStatus();
  }

  auto fresh = std::make_shared<Library>();
  fresh->path = std::move(path);
  fresh->prefix = entry.options.prefix;
  if (entry.image != nullptr) {
    fresh->digest = entry.image->digest;
    fresh->cpu_levels = entry.image->cpu_levels;
    fresh->cpu_level = entry.image->cpu_level;
  }
  OPFORGE_RETURN_IF_ERROR(ReadManifest(entry.manifest, fresh.get()));
  if (IsStandard(*fresh)) SetAsideSessionOps(fresh.get());
  to.prepare(fresh);
  OPFORGE_RETURN_IF_ERROR(registry_->Update(old, fresh));
  if (old != nullptr) entries_.erase(replaced);
  *to.library = entry.library = std::move(fresh);
  entries_.push_back(std::move(entry));
  return OkStatus();
}

Status Loader::FindEntry(const Library& library, std::vector<Entry>::iterator* entry) {
  *entry = std::find_if(entries_.begin(), entries_.end(),
                        [&](const Entry& loaded) { return loaded.library.get() == &library; });
  if (*entry != entries_.end()) return OkStatus();
  return errors::FailedPrecondition(
      "this version is not loaded: it was unloaded, or a reload replaced it.");
}

}  // namespace opforge::host
