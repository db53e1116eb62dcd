// compile_commands.json, from which clangd and other tools learn how a source is compiled.

#ifndef OPFORGE_CLI_COMPILE_COMMANDS_H_
#define OPFORGE_CLI_COMPILE_COMMANDS_H_

#include <filesystem>
#include <vector>

#include "opforge/base/errors.h"

namespace opforge::cli {

inline constexpr char kCompileCommands[] = "compile_commands.json";

// Adds the sources in the `arguments` of a build to the file in `folder`, which is absolute and is
// the folder that their paths start from. The entries for other sources stay as they are.
Status WriteCompileCommands(const std::filesystem::path& folder,
                            const std::vector<OF_String>& arguments);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_COMPILE_COMMANDS_H_
