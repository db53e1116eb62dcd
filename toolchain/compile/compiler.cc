#include "toolchain/compile/compiler.h"

#include <sstream>

#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

Arguments CommandOf(const std::string& cxx) {
  if (FindProgram(cxx)) return {cxx};  // Its path may hold a space.
  Arguments words;
  std::istringstream text(cxx);
  for (std::string word; text >> word;) words.push_back(word);
  if (!words.empty()) return words;
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (FindProgram(name)) return {name};
  }
  return {};
}

Status FindNamedCompiler(const std::string& cxx, Compiler* compiler) {
  *compiler = {CommandOf(cxx), {}, false};
  if (compiler->command.empty()) {
    return errors::NotFound(
        "No C++ compiler was found: PATH has no c++, g++ or clang++. Install one (on Debian: "
        "apt-get install g++), or set CXX to its path.");
  }
  const std::optional<std::string> program = FindProgram(compiler->command[0]);
  if (!program) {
    return errors::NotFound("The C++ compiler '", compiler->command[0],
                            cxx == Environment("CXX")
                                ? "', named by CXX, was not found. Install it, or unset CXX."
                                : "' was not found. Install it, or name another.");
  }
  compiler->command[0] = *program;

  compiler->identity = compiler->command;
  for (const std::string& word : compiler->command) {
    const std::optional<std::string> real_path = RealPath(FindProgram(word).value_or(""));
    if (!real_path) continue;
    compiler->is_clang |= (NameOf(word) + NameOf(*real_path)).find("clang") != std::string::npos;
  }
  for (const char* variable :
       {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
        "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"}) {
    compiler->identity.push_back(Environment(variable));
  }
  return Status();
}

}  // namespace

Status FindCompiler(const std::string& cxx, const std::string& target, Compiler* compiler) {
  if (target.empty()) return FindNamedCompiler(cxx, compiler);
  const std::string machine = target == "x86-64" ? "x86_64" : target;
  if (cxx.find(machine + "-") != std::string::npos) return FindNamedCompiler(cxx, compiler);
  if (!cxx.empty() && FindNamedCompiler(cxx, compiler).ok() && compiler->is_clang) {
    compiler->command.push_back("--target=" + machine + "-linux-gnu");
    compiler->identity.push_back(compiler->command.back());
    return Status();
  }
  const std::string cross = machine + "-linux-gnu-g++";
  if (FindProgram(cross)) return FindNamedCompiler(cross, compiler);
  return errors::NotFound("--target ", target, " needs ", cross, ", which is not on PATH. Install ",
                          "it (on Debian: apt-get install g++-", target,
                          "-linux-gnu), or set CXX to a compiler for that machine.");
}

}  // namespace opforge::toolchain
