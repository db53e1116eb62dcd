// opforge diff: whether graphs that were saved with one version of a plugin run on another.

#include "checker/diff.h"

#include <algorithm>

#include "checker/values/json.h"
#include "cli/plugin.h"
#include "opforge/cc/library.h"
#include "toolchain/wrappers/text.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge diff released/ops.so ops.so

It compares what the two declare, and not what their kernels compute. The exit status is 1 if a
change may break a saved graph.)";

std::string Text(const std::vector<check::Change>& changes, bool is_compatible) {
  std::string text;
  for (const bool is_breaking : {true, false}) {
    const char* heading = is_breaking ? "Breaking:\n" : "Compatible:\n";
    for (const check::Change& change : changes) {
      if (change.is_breaking != is_breaking) continue;
      StrAppend(&text, std::exchange(heading, ""), "  ", change.op, ": ", change.message, "\n");
    }
  }
  return StrCat(text, "Graphs saved with the old library ",
                is_compatible ? "still run" : "may not run", " on the new.\n");
}

Json AsJson(const std::vector<check::Change>& changes, bool is_compatible) {
  Json list = Json::List();
  for (const check::Change& change : changes) {
    list.items.push_back(Json::Object()
                             .Add("op", Json::String(change.op))
                             .Add("breaking", Json::Bool(change.is_breaking))
                             .Add("message", Json::String(change.message)));
  }
  return Json::Object()
      .Add("compatible", Json::Bool(is_compatible))
      .Add("changes", std::move(list));
}

class DiffCommand : public Command {
 public:
  Syntax syntax() override {
    return {"diff", "Say whether graphs saved with an old plugin still run on a new one",
            others_.OptionsAfter({{"old", &old_, "OLD.so", "The old version", /*required=*/true},
                                  {"new", &new_, "NEW.so", "The new version", /*required=*/true},
                                  {"--json", &json_, "", "Print the changes as JSON"}}),
            kDetails};
  }

  std::vector<std::string> plugins() const override {
    std::vector<std::string> paths = others_.paths();
    paths.insert(paths.end(), {old_, new_});
    return paths;
  }

  bool isolated() const override { return true; }

  Outcome Run(std::string* output) override {
    OpLibrary old_library, new_library;
    if (Outcome loaded = others_.Load(); !loaded.status.ok()) return loaded;
    OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(old_, others_.load_options(), &old_library));
    OPFORGE_RETURN_IF_ERROR(old_library.Unload());
    OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(new_, others_.load_options(), &new_library));

    const std::vector<check::Change> changes =
        check::Diff(*old_library.info(), *new_library.info());
    const bool is_compatible = std::none_of(changes.begin(), changes.end(),
                                            [](const auto& change) { return change.is_breaking; });
    *output = json_ ? AsJson(changes, is_compatible).Dump() + "\n"
                    : toolchain::Printable(Text(changes, is_compatible));
    return is_compatible ? Outcome() : Outcome::Failed();
  }

 private:
  PluginList others_;
  std::string old_;
  std::string new_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace opforge::cli
