#include "toolchain/compile/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <utility>

#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

namespace fs = std::filesystem;

// Part of every key. Change it whenever an entry's format does.
constexpr char kFormat[] = "2";
constexpr char kEntries[] = "/steps";
constexpr char kClaimed[] = "opforge-step";  // A file in every entry that has been claimed.

// Longer than most compiles. A build that is suspended must not hold up the others for good.
constexpr int64_t kLockPatience = 120'000'000'000;
constexpr int kLockPollMicroseconds = 5000;

std::string Join(const Arguments& fields) {
  std::string text;
  for (const std::string& field : fields) (text += field) += '\0';
  return text;
}

// A manifest is the digest of the rest, then fields that each end in a zero byte: the messages,
// the name, digest and stamp of the output, and the kind, name, value and stamp of each input.
Status WriteManifest(const std::string& path, const Artifact& artifact) {
  std::string messages = artifact.messages;
  std::replace(messages.begin(), messages.end(), '\0', ' ');
  const Dependency& file = artifact.file;
  std::string text = Join({messages, NameOf(file.name), file.value, file.stamp});
  for (const Dependency& input : artifact.inputs) {
    text += Join({{static_cast<char>(input.kind)}, input.name, input.value, input.stamp});
  }
  return WriteFile(path, Digest(text) + text);
}

std::optional<Artifact> ReadManifest(const std::string& path) {
  const std::string content = ReadFile(path).value_or("");
  std::string_view text = content;
  const std::string_view checksum = text.substr(0, Digest("").size());
  text.remove_prefix(checksum.size());
  if (Digest(text) != checksum) return std::nullopt;

  const auto next = [&text] {
    std::string field(text.substr(0, text.find('\0')));
    text.remove_prefix(std::min(text.size(), field.size() + 1));
    return field;
  };
  Artifact artifact;
  artifact.messages = next();
  artifact.file = {Dependency::Kind::kFile, FolderOf(path) + "/" + next(), next(), next()};
  while (!text.empty())
    artifact.inputs.push_back({static_cast<Dependency::Kind>(next()[0]), next(), next(), next()});
  return artifact;
}

// An entry that stays in use collects the outputs of earlier builds, and of compilers that were
// killed. Removes those that were written before `limit`, and returns the size of the rest.
uint64_t RemoveSuperseded(const fs::path& folder, fs::file_time_type limit) {
  constexpr uint64_t kMostForNote = 4096;  // A smaller file may be a note about the output.
  const std::optional<Artifact> current = ReadManifest(folder / "manifest");
  const fs::file_time_type last_used = fs::last_write_time(folder);
  uint64_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const bool is_needed = file.path().filename() == "manifest" ||
                           (current && file.path().filename() == NameOf(current->path()));
    if (is_needed || file.file_size() <= kMostForNote || file.last_write_time() > limit) {
      total += file.file_size();
    } else {
      fs::remove(file);
      fs::last_write_time(folder, last_used);
    }
  }
  return total;
}

}  // namespace

Status Artifact::Read(std::string* content) const {
  std::optional<std::string> read = ReadFile(path());
  if (!read) return errors::Aborted("The build cache was emptied during the build. Try again.");
  *content = std::move(*read);
  return Status();
}

CacheEntry::CacheEntry(std::string root, const Arguments& key, ShouldStop should_stop)
    : root_(std::move(root)),
      folder_(FolderOfEntries() + Digest(kFormat + Join(key))),
      should_stop_(std::move(should_stop)) {}

std::string CacheEntry::FolderOfEntries() const { return root_ + kEntries + "/"; }

CacheEntry::~CacheEntry() {
  if (lock_ < 0) return;
  flock(lock_, LOCK_UN);  // A child forked meanwhile shares the descriptor.
  close(lock_);
}

std::optional<Artifact> CacheEntry::Find() const {
  std::optional<Artifact> artifact = ReadManifest(PathOf("manifest"));
  if (!artifact) return std::nullopt;
  bool restamped = false;
  const auto changed = [&restamped](Dependency& file) {
    const Dependency::State state = file.Check();
    restamped |= state == Dependency::State::kRestamped;
    return state == Dependency::State::kChanged;
  };
  if (changed(artifact->file) ||
      std::any_of(artifact->inputs.begin(), artifact->inputs.end(), changed)) {
    return std::nullopt;
  }
  // Both may fail: a cache that is read-only still serves what it has.
  if (restamped) WriteManifest(PathOf("manifest"), *artifact).IgnoreError();
  utimensat(AT_FDCWD, folder_.c_str(), nullptr, 0);
  return artifact;
}

Status CacheEntry::Claim() {
  // A write now finds a read-only or full cache before a compiler has spent its time.
  if (Status written = WriteFile(PathOf(kClaimed), "\n"); !written.ok()) {
    return Unusable(std::string(written.message()));
  }
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int64_t deadline = Now() + kLockPatience;
  while (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && Now() < deadline) {
    if (should_stop_ && should_stop_()) return Stopped();
    usleep(kLockPollMicroseconds);
  }
  return Status();
}

Status CacheEntry::FindOrClaim(std::optional<Artifact>* artifact) {
  if ((*artifact = Find())) return Status();
  OPFORGE_RETURN_IF_ERROR(Claim());
  *artifact = Find();
  return Status();
}

Status CacheEntry::Store(NewArtifact made, Artifact* artifact) const {
  const std::optional<std::string> content = ReadFile(made.file);
  if (!content) return errors::Internal("The compiler wrote no output.\n", made.messages);
  const std::string digest = Digest(*content);
  *artifact = {{Dependency::Kind::kFile, PathOf(digest + made.extension), digest, ""},
               std::move(made.messages),
               {}};
  if (rename(made.file.c_str(), artifact->path().c_str()) != 0) {
    return Unusable(std::string(std::strerror(errno)) + ".");
  }
  if (!made.inputs) return Status();
  artifact->inputs = std::move(*made.inputs);
  const Status written = WriteManifest(PathOf("manifest"), *artifact);
  return written.ok() ? written : Unusable(std::string(written.message()));
}

Status CacheEntry::Unusable(const std::string& reason) const {
  return errors::FailedPrecondition(
      "The build cache ", root_, " cannot be used. ", reason,
      " Make it writable, free some space, or set OPFORGE_CACHE_DIR to another folder.");
}

Status ResolveCacheFolder(std::string* folder) {
  for (const auto& [variable, rest] : {std::pair("OPFORGE_CACHE_DIR", ""),
                                       {"XDG_CACHE_HOME", "/opforge/plugins"},
                                       {"HOME", "/.cache/opforge/plugins"}}) {
    if (folder->empty() && !Environment(variable).empty()) *folder = Environment(variable) + rest;
  }
  std::error_code error;
  *folder = fs::absolute(*folder, error);
  if (!error) return Status();
  return errors::FailedPrecondition(
      "There is no folder for the build cache. Set OPFORGE_CACHE_DIR to an absolute path.");
}

void TrimCache(const std::string& root, uint64_t max_bytes) try {
  const auto an_hour_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const std::string marker = root + "/trimmed";
  if (fs::exists(marker) && fs::last_write_time(marker) > an_hour_ago) return;
  if (!WriteFile(marker, "").ok()) return;

  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(root + kEntries)) {
    // The user may have chosen a folder that holds other things too.
    if (fs::exists(entry.path() / kClaimed)) newest_first.emplace(entry.last_write_time(), entry);
  }
  uint64_t total = 0;
  for (const auto& [listed, folder] : newest_first) {
    total += RemoveSuperseded(folder, an_hour_ago);
    // The time is read again, as a build may have used the entry since it was listed.
    if (total > max_bytes && fs::last_write_time(folder) < an_hour_ago) fs::remove_all(folder);
  }
} catch (const fs::filesystem_error&) {
  // Another process is changing the cache. The next trim will do what this one did not.
}

}  // namespace opforge::toolchain
