// The `opforge` command. Results go to stdout and messages to stderr.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/command.h"
#include "cli/isolation.h"
#include "cli/sanitizer.h"
#include "opforge/base/exception.h"
#include "opforge/c_api.h"
#include "toolchain/wrappers/text.h"

namespace opforge::cli {
namespace {

Status WriteResult(FILE* stream, const std::string& text) {
  if (text.empty()) return Status();
  if (stream && std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
      std::fflush(stream) == 0) {
    return Status();
  }
  return errors::DataLoss("Cannot write to stdout: ", std::strerror(errno), ".");
}

Outcome Run(Command& command) {
  // From here on descriptor 1 is stderr, so that what a kernel prints cannot corrupt the result.
  FILE* results = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);

  std::string output;
  Outcome outcome;
  try {
    outcome = command.Run(&output);
  } catch (...) {
    outcome = Status::Adopt(detail::CurrentException());
  }
  const Status written = WriteResult(results, output);
  return written.ok() ? outcome : written;
}

ExitCode Report(const std::string& name, const Outcome& outcome) {
  std::fflush(stdout);
  if (outcome.status.ok()) return outcome.exit_code;
  std::string text = StrCat("opforge ", name, ": ", outcome.status.message(), "\n");
  // A message may quote a plugin or a file. Only a compiler may colour the terminal.
  if (name != "build") text = toolchain::Printable(text);
  if (outcome.exit_code == kWrongUsage) StrAppend(&text, "See `opforge ", name, " --help`.\n");
  WriteResult(stderr, text).IgnoreError();
  return outcome.exit_code;
}

int Main(int argc, char** argv) {
  const std::unique_ptr<Command> commands[] = {
      MakeNewCommand(),      //
      MakeDoctorCommand(),   //
      MakeBuildCommand(),    //
      MakeFlagsCommand(),    //
      MakeInspectCommand(),  //
      MakeGenCommand(),      //
      MakeCallCommand(),     //
      MakeCheckCommand(),    //
      MakeDiffCommand(),     //
      MakeBenchCommand(),    //
      MakeRunCommand(),      //
      MakeGraphCommand(),    //
      MakeServeCommand(),    //
  };
  std::vector<Syntax> syntaxes;
  for (const auto& command : commands) syntaxes.push_back(command->syntax());
  const auto parsed = ParseCommandLine(argc, argv, syntaxes, OF_Version());
  if (const ExitCode* exit_code = std::get_if<ExitCode>(&parsed)) return *exit_code;

  Command& command = *commands[std::get<size_t>(parsed)];
  const std::string& name = syntaxes[std::get<size_t>(parsed)].name;
  RestartWithSanitizerIfNeeded(command.plugins(), argv);
  const auto run = [&] { return Report(name, Run(command)); };
  if (!command.isolated()) return run();

  ExitCode exit_code = kFailed;
  const Status survived = RunIsolated(run, &exit_code);
  if (survived.ok()) return exit_code;
  return Report(name, errors::InContext(survived, StrJoin(command.plugins(), ", ")));
}

}  // namespace
}  // namespace opforge::cli

int main(int argc, char** argv) { return opforge::cli::Main(argc, argv); }
