// opforge build: sources to plugin.

#include <cstdio>

#include "cli/command.h"
#include "cli/compile_commands.h"
#include "framework/host/text/strings.h"
#include "opforge/c/toolchain.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Arguments: SOURCE... [-o LIB.so] [OPTION...] [COMPILER FLAG...]
  -o,--output FILE            Where to put the plugin. Without it, the plugin stays in the
                              cache and its path is printed
  -j,--jobs N                 Compile N files at once (default: one for each CPU)
  --cpu LEVELS                all, native, or a list such as x86-64,x86-64-v3 (default: the
                              baseline x86-64, and this machine's level)
  --target aarch64            Cross-compile, with aarch64-linux-gnu-g++ or a clang in $CXX
  --explain                   List the loops that were not vectorised, with the reasons
  --compile-commands          Add the sources to ./compile_commands.json, for clangd
  --debug                     No optimisation, debug information, and a check of every index
  --sanitize=LIST             address, undefined, or address,undefined
  --pch=auto|on|off           Precompile OpForge's headers in the background, now, or never

Any other flag (-I, -D, -l, -L, -O2, -std=c++20, -fopenmp, ...) goes to the compiler, which
is $CXX or c++. Sources that end in .cu or .cu.cc go to nvcc, as do -arch, -gencode
and each --nvcc=FLAG.
Results are cached in $OPFORGE_CACHE_DIR or ~/.cache/opforge/plugins.)";

class BuildCommand : public Command {
 public:
  Syntax syntax() override {
    return {"build", "Compile sources to a plugin", {}, kDetails, &arguments_};
  }

  Outcome Run(std::string* output) override {
    std::vector<OF_String> arguments;
    bool names_output = false;
    for (const std::string& argument : arguments_) {
      if (argument == "--compile-commands") continue;
      arguments.push_back(detail::ToAbi(argument));
      names_output |= StartsWith(argument, "-o") || StartsWith(argument, "--output");
    }
    // This comes first, because an editor is of most help with a source that does not compile.
    if (arguments.size() != arguments_.size()) {
      const Status written = WriteCompileCommands(std::filesystem::current_path(), arguments);
      if (!written.ok()) return Outcome::OfArguments(written);
    }
    OF_BuildResult* result = nullptr;
    const Status built = Status::Adopt(
        OF_BuildPlugin(arguments.data(), static_cast<int32_t>(arguments.size()), nullptr, &result));
    if (!built.ok()) return Outcome::OfArguments(built);
    std::fwrite(result->warnings.data, 1, result->warnings.size, stderr);
    if (!names_output) StrAppend(output, detail::View(result->plugin), "\n");
    OF_DeleteBuildResult(result);
    return {};
  }

 private:
  std::vector<std::string> arguments_;
};

}  // namespace

std::unique_ptr<Command> MakeBuildCommand() { return std::make_unique<BuildCommand>(); }

}  // namespace opforge::cli
