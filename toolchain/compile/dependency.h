// What a build step looked at, and whether each of those things still is as it was.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_
#define OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_

#include <cstdint>
#include <optional>
#include <string>

namespace opforge::toolchain {

// Nanoseconds on the clock that stamps files.
int64_t Now();

// What `stat` says of a file, as text that changes when the file does; "" if there is no file.
std::string StampOf(const std::string& path);

struct Dependency {
  // Each kind, with what `name` and `value` hold.
  enum class Kind : char {
    kFile = 'f',      // A path; the digest of its content, or nothing if there is no such file.
    kProgram = 'x',   // A path; its stamp, as a compiler is too large to read for each step.
    kListing = 'd',   // A folder; the digest of the names in it.
    kAbsent = 'a',    // A folder; names that are not in it, each followed by a slash.
    kCommand = 'c',   // The name of a program; where PATH leads for it.
    kVariable = 'v',  // The name of an environment variable; the digest of its value.
  };
  enum class State { kSame, kRestamped, kChanged };

  // Describes something as it is now, of any kind but kAbsent. Gives nothing for a file that
  // changed after `since`, as it is unknown which version was read.
  static std::optional<Dependency> Record(Kind kind, const std::string& name, int64_t since);

  // Reads a file or a folder only if its stamp differs. kRestamped: it is the same, and `stamp` has
  // been brought up to date.
  State Check();

  Kind kind = Kind::kFile;
  std::string name;
  std::string value;
  std::string stamp;  // Empty while the file is too new for its times to reveal another edit.
};

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_DEPENDENCY_H_
