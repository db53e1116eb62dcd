#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

namespace opforge::cli {
namespace {

void AddOption(const Option& option, CLI::App* app) {
  CLI::Option* added = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    added = app->add_flag(option.names, **flag, option.help);
  } else if (std::string* const* text = std::get_if<std::string*>(&option.target)) {
    added = app->add_option(option.names, **text, option.help);
  } else {
    added = app->add_option(option.names, *std::get<std::vector<std::string>*>(option.target),
                            option.help);
    // A repeated option takes one value each time, and leaves the rest to the positional ones.
    if (added->nonpositional()) added->allow_extra_args(false);
  }
  added->type_name(option.value_name)->required(option.required);
}

bool AsksForHelp(const std::string& argument) { return argument == "-h" || argument == "--help"; }

}  // namespace

std::variant<size_t, ExitCode> ParseCommandLine(int argc, char** argv,
                                                const std::vector<Syntax>& commands,
                                                const std::string& version) {
  const std::string first = argc > 1 ? argv[1] : "";
  const auto chosen = std::find_if(commands.begin(), commands.end(),
                                   [&](const Syntax& command) { return command.name == first; });
  const size_t index = chosen - commands.begin();
  if (chosen != commands.end() && chosen->raw_arguments != nullptr &&
      std::none_of(argv + 2, argv + argc, AsksForHelp)) {
    chosen->raw_arguments->assign(argv + 2, argv + argc);
    return index;
  }

  CLI::App app("Builds, inspects and runs custom tensor ops.", "opforge");
  app.set_version_flag("--version", "opforge " + version);
  app.require_subcommand(0, 1);
  for (const Syntax& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer(command.details);
    for (const Option& option : command.options) AddOption(option, subcommand);
  }
  try {
    if (chosen != commands.end() || first[0] == '-') app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    const std::string command = chosen == commands.end() ? "opforge" : "opforge " + first;
    std::cerr << command << ": " << error.what() << "\nSee `" << command << " --help`.\n";
    return kWrongUsage;
  }
  if (chosen != commands.end()) return index;
  if (argc > 1) std::cerr << "opforge: there is no command '" << first << "'.\n\n";
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace opforge::cli
