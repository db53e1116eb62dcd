#include "toolchain/compile/dependency.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <ctime>
#include <filesystem>
#include <set>
#include <utility>

#include "toolchain/compile/files.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {
namespace {

// The coarsest file times in use are two seconds apart.
constexpr int64_t kTimeResolution = 2'000'000'000;

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

struct FileState {
  std::string stamp;
  int64_t changed = 0;

  std::string TrustedStamp() const { return Now() - changed > kTimeResolution ? stamp : ""; }
};

// The status change time is used because, unlike the modification time, no tool can set it back.
FileState StateOf(const std::string& path) {
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return {};
  const int64_t changed = Nanoseconds(info.st_ctim);
  return {std::to_string(info.st_ino) + ":" + std::to_string(info.st_size) + ":" +
              std::to_string(changed),
          changed};
}

using Kind = Dependency::Kind;

std::string DigestOfNames(const std::string& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return Digest(StrJoin(names, "/"));
}

// Those of the names, each followed by a slash, that the folder still lacks.
std::string StillAbsent(const std::string& folder, const std::string& names) {
  std::string absent;
  for (const absl::string_view part : absl::StrSplit(names, '/', absl::SkipEmpty())) {
    const std::string name(part);
    if (struct stat info; lstat(StrCat(folder, "/", name).c_str(), &info) != 0)
      absent += name + "/";
  }
  return absent;
}

// The value that a dependency would be given now.
std::string ValueOf(const Dependency& dependency) {
  const std::string& name = dependency.name;
  switch (dependency.kind) {
    case Kind::kFile:
      if (const std::optional<std::string> content = ReadFile(name)) return Digest(*content);
      return StampOf(name).empty() ? "" : "unreadable";
    case Kind::kProgram:
      return StampOf(name);
    case Kind::kListing:
      return DigestOfNames(name);
    case Kind::kAbsent:
      return StillAbsent(name, dependency.value);
    case Kind::kCommand:
      return FindProgram(name).value_or("");
    case Kind::kVariable:
      return Digest(Environment(name.c_str()));
  }
  return "";
}

FileState StateOf(const Dependency& dependency) {
  const bool is_path = dependency.kind != Kind::kCommand && dependency.kind != Kind::kVariable;
  return is_path ? StateOf(dependency.name) : FileState();
}

}  // namespace

int64_t Now() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return Nanoseconds(now);
}

std::string StampOf(const std::string& path) { return StateOf(path).stamp; }

std::optional<Dependency> Dependency::Record(Kind kind, const std::string& name, int64_t since) {
  Dependency made = {kind, name, "", ""};
  made.value = ValueOf(made);
  const FileState state = StateOf(made);
  if (state.changed > since) return std::nullopt;
  made.stamp = state.TrustedStamp();
  return made;
}

Dependency::State Dependency::Check() {
  const FileState state = StateOf(*this);
  if (!stamp.empty() && state.stamp == stamp) return State::kSame;
  const std::string trusted = state.TrustedStamp();
  if (ValueOf(*this) != value) return State::kChanged;
  return std::exchange(stamp, trusted) == trusted ? State::kSame : State::kRestamped;
}

}  // namespace opforge::toolchain
