// Where the installed tree keeps the files that the command hands out.

#ifndef OPFORGE_CLI_INSTALLED_H_
#define OPFORGE_CLI_INSTALLED_H_

#include <filesystem>

#include "opforge/base/exception.h"
#include "opforge/c/toolchain.h"

namespace opforge::cli {

inline std::filesystem::path SharedFolder() {
  const OF_Installation* paths = nullptr;
  detail::ThrowIfFailed(OF_DescribeInstallation(&paths));
  return std::filesystem::path(detail::View(paths->library_folder)).parent_path() / "share/opforge";
}

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_INSTALLED_H_
