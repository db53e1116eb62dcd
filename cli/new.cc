// opforge new: a small Python project with one op, from the templates in the installed tree.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/command.h"
#include "cli/compile_commands.h"
#include "cli/installed.h"
#include "cli/taken_names.h"
#include "framework/host/file/read_file.h"
#include "opforge/c/toolchain.h"

namespace opforge::cli {
namespace {

namespace fs = std::filesystem;

struct ProjectFile {
  const char* from;
  const char* to;
};

constexpr ProjectFile kFiles[] = {
    {"README.md.in", "README.md"},   {"__init__.py.in", "@NAME@/__init__.py"},
    {"gitignore.in", ".gitignore"},  {"pyproject.toml.in", "pyproject.toml"},
    {"scale.cc.in", "ops/scale.cc"}, {"test_scale.py.in", "tests/test_scale.py"},
};

bool IsAmong(const std::string& name, std::string_view names) {
  return names.find(StrCat(" ", name, " ")) != std::string::npos;
}

bool IsPackageName(const std::string& name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  return !name.empty() && kLetters.find(name[0]) != std::string::npos && name.back() != '_' &&
         name.find_first_not_of(StrCat(kLetters, "0123456789_")) == std::string::npos &&
         !IsAmong(name, kReservedNames);
}

Status Instantiate(const fs::path& from, const fs::path& to, const std::string& name) {
  std::string text;
  if (!host::ReadFile(from, &text).ok()) {
    return errors::NotFound(from.native(), " is missing from this installation of OpForge.");
  }
  absl::StrReplaceAll({{"@NAME@", name}, {"@VERSION@", OF_Version()}}, &text);
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (error || !(std::ofstream(to) << text << std::flush)) {
    return errors::FailedPrecondition("Cannot write ", to.native(), ": ",
                                      error ? error.message() : std::strerror(errno), ".");
  }
  return Status();
}

class NewCommand : public Command {
 public:
  Syntax syntax() override {
    return {"new",
            "Write a Python project with an op, its test and its wheel's recipe",
            {{"name", &folder_, "NAME", "The project's folder", /*required=*/true}},
            "The folder must be new or empty. Its name is also that of the Python package."};
  }

  Outcome Run(std::string* output) override {
    const fs::path folder = fs::absolute(folder_ + "/").lexically_normal().parent_path();
    std::string name = folder.filename();
    for (char& c : name) c = c == '-' ? '_' : absl::ascii_tolower(c);
    if (folder_.empty() || !IsPackageName(name)) {
      return Outcome::WrongUsage(
          "'", folder_, "' cannot name a Python package. Use a letter and then letters, digits, ",
          "'-' or '_', and no name that Python or the project has a use for, as in my_ops.");
    }
    if (IsAmong(name, kStandardModules) || IsAmong(name, kLibraries)) {
      return Outcome::WrongUsage("'", folder_,
                                 "' cannot name a Python package, as it would hide the ", "module ",
                                 name, ". Use another name, as in ", name, "_ops.");
    }
    std::error_code error;
    if (fs::exists(folder, error) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      return errors::AlreadyExists(folder_, " exists already, and is not an empty folder.");
    }
    const fs::path templates = SharedFolder() / "project";
    for (const ProjectFile& file : kFiles) {
      const std::string path = absl::StrReplaceAll(file.to, {{"@NAME@", name}});
      OPFORGE_RETURN_IF_ERROR(Instantiate(templates / file.from, folder / path, name));
      StrAppend(output, (fs::path(folder_) / path).native(), "\n");
    }
    // The project is whole without this file, which cannot be written where there is no compiler.
    if (WriteCompileCommands(folder, {detail::ToAbi("ops/scale.cc")}).ok()) {
      StrAppend(output, (fs::path(folder_) / kCompileCommands).native(), "\n");
    }
    return {};
  }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> MakeNewCommand() { return std::make_unique<NewCommand>(); }

}  // namespace opforge::cli
