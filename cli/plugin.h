// Loading the plugins that a command line names.

#ifndef OPFORGE_CLI_PLUGIN_H_
#define OPFORGE_CLI_PLUGIN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.h"
#include "opforge/cc/library.h"

namespace opforge::cli {

// The `--plugin` options of a command that runs ops.
class PluginList {
 public:
  // `others`, and then the options that fill this object.
  std::vector<Option> OptionsAfter(std::vector<Option> others);
  const std::vector<std::string>& paths() const { return paths_; }
  const std::vector<std::string>& prefixes() const { return prefixes_; }
  // For the plugin with this index. The last prefix also serves all later plugins.
  LoadOptions load_options(size_t index = SIZE_MAX) const;
  // Appends to `libraries`, unless that is null.
  Outcome Load(std::vector<OpLibrary>* libraries = nullptr) const;

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> prefixes_;
  bool lazy_binding_ = false;
};

// A command about one library: a plugin, or with `--standard` the built-in ops.
class LibraryCommand : public Command {
 public:
  std::vector<std::string> plugins() const final { return {path_}; }
  bool isolated() const final { return true; }
  Outcome Run(std::string* output) final;

 protected:
  // `others`, and then the options that choose the library.
  std::vector<Option> OptionsAfter(std::vector<Option> others);
  virtual Outcome RunOn(const OF_Library* library, std::string* output) = 0;

 private:
  std::string path_;
  std::string prefix_;
  bool standard_ = false;
  bool lazy_binding_ = false;
};

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_PLUGIN_H_
