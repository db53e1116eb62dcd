// opforge flags: what to give a compiler that is run by hand.

#include <cstring>

#include "cli/command.h"
#include "cli/installed.h"
#include "opforge/c/toolchain.h"

namespace opforge::cli {
namespace {

// With backslashes, as pkg-config does it: xargs, eval and make all read those.
std::string Quote(OF_String flag) {
  std::string quoted;
  for (const char c : detail::View(flag)) {
    if (std::strchr(" \t\"'\\$`&|;<>()*?[]{}#!", c) != nullptr) quoted += '\\';
    quoted += c;
  }
  return quoted;
}

class FlagsCommand : public Command {
 public:
  Syntax syntax() override {
    return {"flags",
            "Print the flags that find OpForge's headers and library",
            {{"--cflags", &compile_, "", "For compiling a plugin or a program"},
             {"--libs", &link_, "", "For linking a program. A plugin links nothing"},
             {"--gdb", &gdb_, "", "For gdb, to make it print tensors and views as their values"}},
            "A plugin by hand: g++ -std=c++17 -O2 -shared -fPIC $(opforge flags --cflags) op.cc"};
  }

  Outcome Run(std::string* output) override {
    if (gdb_ == (compile_ || link_)) {
      return Outcome::WrongUsage("Give --cflags, --libs or both, or else --gdb.");
    }
    if (gdb_) {
      const std::string script = SharedFolder() / "gdb/opforge_printers.py";
      StrAppend(output, "-x ", Quote(detail::ToAbi(script)), "\n");
      return {};
    }
    const OF_Installation* paths = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_DescribeInstallation(&paths)));
    std::vector<OF_String> flags;
    if (compile_)
      flags.assign(paths->compile_flags, paths->compile_flags + paths->num_compile_flags);
    if (link_)
      flags.insert(flags.end(), paths->link_flags, paths->link_flags + paths->num_link_flags);
    StrAppend(output, StrJoin(flags, " ", Quote), "\n");
    return {};
  }

 private:
  bool compile_ = false;
  bool link_ = false;
  bool gdb_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeFlagsCommand() { return std::make_unique<FlagsCommand>(); }

}  // namespace opforge::cli
