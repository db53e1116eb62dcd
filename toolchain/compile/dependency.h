// The files that a build step read, and whether they still are what they were.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_
#define OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opforge::toolchain {

// Nanoseconds on the clock that stamps files.
int64_t Now();

// What `stat` says of a file, as text that changes when the file does; "" if there is no file.
std::string StampOf(const std::string& path);

struct Dependency {
  enum class State { kSame, kRestamped, kChanged };

  // Describes the file as it is now. A missing file is a dependency too: it must stay missing.
  // Gives nothing if the file changed after `since`, as it is unknown which version was read.
  static std::optional<Dependency> Record(const std::string& path, int64_t since);

  // Reads the file only if its stamp differs. kRestamped: the content is the same, and `stamp` has
  // been brought up to date.
  State Check();

  std::string path;
  std::string digest;  // Of the content; empty if the file is missing.
  std::string stamp;   // Empty while the file is too new for its times to reveal another edit.
};

// The prerequisites in a Make rule, as `cc -MD -MP` and `ld --dependency-file` write it.
std::vector<std::string> ParseDependencyFile(std::string_view text);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_
