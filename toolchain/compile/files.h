// Whole-file reads and writes that other processes never see half done.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_FILES_H_
#define OPFORGE_TOOLCHAIN_COMPILE_FILES_H_

#include <optional>
#include <string>
#include <string_view>

#include "opforge/base/errors.h"

namespace opforge::toolchain {

// Returns nothing if `path` is not a regular file that can be read.
std::optional<std::string> ReadFile(const std::string& path);

// Creates or replaces `path` in one step, making its folder if need be. It replaces regular files
// only, never a device or a folder.
Status WriteFile(const std::string& path, std::string_view content, int mode = 0666);

// The same for a user's file, which is the pieces in turn. It is on the disk before it replaces the
// old one, whose permissions it keeps, and a symbolic link stays and leads to it.
Status SaveFile(const std::string& path, Span<std::string_view> pieces);

// A name beside `path` that no other thread or process will choose.
std::string TemporaryPath(const std::string& path);

// With no symbolic link, and from the root. Nothing if there is no such file.
std::optional<std::string> RealPath(const std::string& path);

// What comes before and after the last slash; "." is the folder of a bare name.
std::string FolderOf(const std::string& path);
std::string NameOf(const std::string& path);

// 32 hexadecimal digits that stand for `content`.
std::string Digest(std::string_view content);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_FILES_H_
