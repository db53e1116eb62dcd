#include "toolchain/compile/dependency.h"

#include <sys/stat.h>

#include <ctime>
#include <utility>

#include "toolchain/compile/files.h"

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

std::string DigestOf(const std::string& path) {
  const std::optional<std::string> content = ReadFile(path);
  return content ? Digest(*content) : "";
}

std::string Unescape(std::string_view word) {
  std::string path;
  for (size_t i = 0; i < word.size(); ++i) {
    const std::string_view pair = word.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "\\\t" || pair == "$$") ++i;
    path += word[i];
  }
  return path;
}

}  // namespace

int64_t Now() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return Nanoseconds(now);
}

std::string StampOf(const std::string& path) { return StateOf(path).stamp; }

std::optional<Dependency> Dependency::Record(const std::string& path, int64_t since) {
  std::string digest = DigestOf(path);
  const FileState state = StateOf(path);
  if (state.changed > since) return std::nullopt;
  return Dependency{path, std::move(digest), state.TrustedStamp()};
}

Dependency::State Dependency::Check() {
  const FileState state = StateOf(path);
  if (state.stamp.empty()) return digest.empty() ? State::kSame : State::kChanged;
  if (state.stamp == stamp) return State::kSame;
  const std::string trusted = state.TrustedStamp();
  if (DigestOf(path) != digest) return State::kChanged;
  return std::exchange(stamp, trusted) == trusted ? State::kSame : State::kRestamped;
}

// Each prerequisite also has an empty rule on a line of its own. Those are read in place of the
// main rule, where GNU ld leaves spaces in names unescaped.
std::vector<std::string> ParseDependencyFile(std::string_view text) {
  std::vector<std::string> paths;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.empty() && line.back() == ':') {
      paths.push_back(Unescape(line.substr(0, line.size() - 1)));
    }
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return paths;
}

}  // namespace opforge::toolchain
