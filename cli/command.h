// What a subcommand of `opforge` is. Each has a file of its own, and a line in main.cc.

#ifndef OPFORGE_CLI_COMMAND_H_
#define OPFORGE_CLI_COMMAND_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cli/command_line.h"
#include "opforge/base/errors.h"

namespace opforge::cli {

struct Outcome {
  Outcome(Status status = Status())
      : status(std::move(status)), exit_code(this->status.ok() ? kDone : kFailed) {}

  // For a status that is an InvalidArgument only when the command line is at fault.
  static Outcome OfArguments(Status status) {
    Outcome outcome(std::move(status));
    if (errors::IsInvalidArgument(outcome.status)) outcome.exit_code = kWrongUsage;
    return outcome;
  }

  // For a command whose output is the bad news.
  static Outcome Failed() {
    Outcome outcome;
    outcome.exit_code = kFailed;
    return outcome;
  }

  template <typename... Args>
  static Outcome WrongUsage(const Args&... message) {
    return OfArguments(errors::InvalidArgument(message...));
  }

  Status status;
  ExitCode exit_code;
};

class Command {
 public:
  virtual ~Command() = default;

  // Its options point into this object, and are filled before anything below is called.
  virtual Syntax syntax() = 0;

  // The plugins that Run() will load, in case one needs a sanitizer's runtime.
  virtual std::vector<std::string> plugins() const { return {}; }

  // Whether to run in a child process, so that a plugin that crashes gives an error.
  virtual bool isolated() const { return false; }

  // What it appends to `output` is all that reaches stdout. Anything that it or a plugin prints
  // goes to stderr.
  virtual Outcome Run(std::string* output) = 0;
};

std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeBuildCommand();
std::unique_ptr<Command> MakeCallCommand();
std::unique_ptr<Command> MakeCheckCommand();
std::unique_ptr<Command> MakeDiffCommand();
std::unique_ptr<Command> MakeDoctorCommand();
std::unique_ptr<Command> MakeFlagsCommand();
std::unique_ptr<Command> MakeGenCommand();
std::unique_ptr<Command> MakeGraphCommand();
std::unique_ptr<Command> MakeInspectCommand();
std::unique_ptr<Command> MakeNewCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeServeCommand();

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_COMMAND_H_
