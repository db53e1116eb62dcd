// Reads the command line. This is the only part of the command that knows CLI11, which is slow to
// compile, and it includes nothing of OpForge so that it is seldom compiled again.

#ifndef OPFORGE_CLI_COMMAND_LINE_H_
#define OPFORGE_CLI_COMMAND_LINE_H_

#include <string>
#include <variant>
#include <vector>

namespace opforge::cli {

struct Option {
  std::string names;  // As in "-o,--output"; with no dash, a positional argument.
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  std::string value_name;  // For the help, as in "FILE".
  std::string help;
  bool required = false;
};

struct Syntax {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::string details;  // Ends the help.
  // If set, it receives the arguments as they are, unless they ask for help.
  std::vector<std::string>* raw_arguments = nullptr;
};

enum ExitCode { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// Fills the targets of the chosen command's options and returns its index. Or prints the help, the
// version or a complaint, and returns how to exit.
std::variant<size_t, ExitCode> ParseCommandLine(int argc, char** argv,
                                                const std::vector<Syntax>& commands,
                                                const std::string& version);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_COMMAND_LINE_H_
