#include "toolchain/compile/watch.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "framework/host/text/strings.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

using Kind = Dependency::Kind;
using Names = std::set<std::string>;

bool Exists(const std::string& path) {
  struct stat info;
  return lstat(path.c_str(), &info) == 0;
}

bool IsFolder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

// Any word in capitals, and any word after $ or ${, may be an environment variable that the script
// reads.
Names VariablesOfScript(const std::string& path) {
  Names variables;
  std::ifstream script(path);
  if (script.get() != '#' || script.get() != '!') return variables;
  std::string word;
  bool is_expanded = false;
  for (char c = 0; script.get(c);) {
    if (absl::ascii_isupper(c) || c == '_' || (absl::ascii_isdigit(c) && !word.empty()) ||
        (is_expanded && absl::ascii_islower(c))) {
      word += c;
      continue;
    }
    is_expanded = c == '$' || (c == '{' && is_expanded && word.empty());
    variables.insert(std::exchange(word, ""));
  }
  variables.insert(word);
  variables.erase("");
  variables.erase("_");  // Shells set it to the program that they run.
  return variables;
}

class Collector {
 public:
  void AddFile(const std::string& path) {
    if (IsFolder(path)) return;  // Only what is found in it matters.
    std::string missing = path;
    while (!Exists(FolderOf(missing)) && missing != FolderOf(missing)) missing = FolderOf(missing);
    // Most paths are of files that were sought in vain. One look at a folder covers all of its own.
    if (!Exists(missing) && IsFolder(FolderOf(missing))) {
      absent_[FolderOf(missing)].insert(NameOf(missing));
    } else {
      Add(Kind::kFile, path);
    }
  }

  void AddProgram(const std::string& path) {
    Add(Kind::kProgram, path);
    if (FindProgram(NameOf(path)) == path) Add(Kind::kCommand, NameOf(path));
    for (const std::string& variable : VariablesOfScript(path)) Add(Kind::kVariable, variable);
  }

  void Add(Kind kind, const std::string& name) { wanted_.emplace(kind, name); }

  std::optional<std::vector<Dependency>> Record(int64_t since) const {
    std::vector<Dependency> dependencies;
    for (const auto& [kind, name] : wanted_) {
      std::optional<Dependency> dependency = Dependency::Record(kind, name, since);
      if (!dependency) return std::nullopt;
      dependencies.push_back(std::move(*dependency));
    }
    for (const auto& [folder, names] : absent_) {
      Dependency absence = {Kind::kAbsent, folder, StrJoin(names, "/") + "/", ""};
      if (absence.Check() == Dependency::State::kChanged) return std::nullopt;
      dependencies.push_back(std::move(absence));
    }
    return dependencies;
  }

 private:
  std::set<std::pair<Kind, std::string>> wanted_;
  std::map<std::string, Names> absent_;
};

}  // namespace

Status StartWatching(const std::string& watch_folder, const std::string& log,
                     Arguments* variables) {
  const auto extended = [](const char* name, const std::string& entry) {
    const std::string before = Environment(name);
    return StrCat(name, "=", before, before.empty() ? "" : ":", entry);
  };
  // LD_PRELOAD cannot hold a path with a space, so the library is found by its name.
  *variables = {extended("LD_PRELOAD", kWatchLibrary), extended("LD_LIBRARY_PATH", watch_folder),
                "OPFORGE_WATCH_LOG=" + log, "OPFORGE_WATCH_FOLDER=" + RealPath(".").value_or("")};
  return WriteFile(log, "");
}

std::optional<std::vector<Dependency>> ReadWatchLog(const std::string& log,
                                                    const std::string& witness,
                                                    const std::string& ignored, int64_t started) {
  std::map<char, Names> paths;
  for (absl::string_view record : absl::StrSplit(ReadFile(log).value_or(""), '\0')) {
    while (record.size() > 2 && record.back() == '/') record.remove_suffix(1);
    if (record.size() > 1) paths[record[0]].emplace(record.substr(1));
  }
  bool has_witness = false;
  const auto counts = [&](const std::string& path) {
    has_witness |= NameOf(path) == NameOf(witness);
    for (const std::string_view start : {"/proc/", "/sys/", "/dev/", ignored.c_str()}) {
      if (StartsWith(path, start)) return false;
    }
    return paths['w'].count(path) == 0;
  };
  Collector collector;
  for (const std::string& path : paths['x']) {
    if (counts(path)) collector.AddProgram(path);
  }
  for (const std::string& path : paths['d']) {
    if (counts(path)) collector.Add(Kind::kListing, path);
  }
  for (const std::string& path : paths['r']) {
    if (counts(path) && paths['x'].count(path) == 0) collector.AddFile(path);
  }
  return has_witness ? collector.Record(started) : std::nullopt;
}

}  // namespace opforge::toolchain
