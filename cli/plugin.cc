#include "cli/plugin.h"

#include <algorithm>

namespace opforge::cli {
namespace {

Option LazyBindingOption(bool* target) {
  return {"--lazy-binding", target, "", "Load a plugin although some of its symbols are undefined"};
}

}  // namespace

std::vector<Option> PluginList::OptionsAfter(std::vector<Option> others) {
  others.push_back({"--plugin", &paths_, "LIB.so", "A plugin to load first; may be repeated"});
  others.push_back({"--prefix", &prefixes_, "NAME",
                    "Load ops as NAME>Op; give one for all plugins, or one for each"});
  others.push_back(LazyBindingOption(&lazy_binding_));
  return others;
}

LoadOptions PluginList::load_options(size_t index) const {
  return {prefixes_.empty() ? "" : prefixes_[std::min(index, prefixes_.size() - 1)], lazy_binding_};
}

Outcome PluginList::Load(std::vector<OpLibrary>* libraries) const {
  if (prefixes_.size() > 1 && prefixes_.size() != paths_.size()) {
    return Outcome::WrongUsage("Give one --prefix for all plugins, or one for each --plugin, ",
                               "with '' for none. There are ", prefixes_.size(), " for ",
                               paths_.size(), ".");
  }
  for (size_t i = 0; i < paths_.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(paths_[i], load_options(i),
                                          libraries ? &libraries->emplace_back() : nullptr));
  }
  return Status();
}

std::vector<Option> LibraryCommand::OptionsAfter(std::vector<Option> others) {
  others.push_back({"plugin", &path_, "LIB.so", "The plugin"});
  others.push_back({"--standard", &standard_, "", "Take the built-in ops in place of a plugin"});
  others.push_back({"--prefix", &prefix_, "NAME", "Load the plugin's ops as NAME>Op"});
  others.push_back(LazyBindingOption(&lazy_binding_));
  return others;
}

Outcome LibraryCommand::Run(std::string* output) {
  if (path_.empty() != standard_) return Outcome::WrongUsage("Give one plugin, or --standard.");
  OpLibrary library;
  if (standard_) {
    OF_Library* handle = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_StandardLibrary(&handle)));
    library = OpLibrary(handle);
  } else {
    OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(path_, {prefix_, lazy_binding_}, &library));
  }
  return RunOn(library.handle(), output);
}

}  // namespace opforge::cli
