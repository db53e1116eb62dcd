// Joining and splitting the paths of local files.

#ifndef OPFORGE_COMPAT_PATH_H_
#define OPFORGE_COMPAT_PATH_H_

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "opforge/compat/text.h"

namespace tensorflow::io {

inline bool IsAbsolutePath(std::string_view path) { return path.substr(0, 1) == "/"; }

// Joins the parts with one slash between them. A part that starts with a slash does not replace the
// earlier parts.
template <typename... Parts>
std::string JoinPath(const Parts&... parts) {
  std::string path;
  for (std::string_view part : std::initializer_list<std::string_view>{parts...}) {
    if (!path.empty() && !part.empty()) {
      if (path.back() != '/') path += '/';
      part = ::opforge::compat::StripPrefix(part, "/");
    }
    path += part;
  }
  return path;
}

inline std::string_view Basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }
inline std::string_view Dirname(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == path.npos ? 0 : std::max<size_t>(slash, 1));
}
// Returns the file's extension, without the dot.
inline std::string_view Extension(std::string_view path) {
  const std::string_view name = Basename(path);
  return name.substr(name.rfind('.') == name.npos ? name.size() : name.rfind('.') + 1);
}

}  // namespace tensorflow::io

#endif  // OPFORGE_COMPAT_PATH_H_
