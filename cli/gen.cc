// opforge gen: wrappers and a reference page from a plugin.

#include "cli/plugin.h"
#include "opforge/c/toolchain.h"

namespace opforge::cli {
namespace {

class GenCommand : public LibraryCommand {
 public:
  Syntax syntax() override {
    return {
        "gen", "Generate wrappers or a reference page for a plugin's ops",
        OptionsAfter({
            {"--lang", &language_, "LANGUAGE", "cc, python, go, java or markdown",
             /*required=*/true},
            {"-o,--output", &folder_, "DIR", "The folder to write to (default: .)"},
            {"--name", &name_, "NAME", "The file's name (default: the plugin's)"},
            {"--namespace", &name_space_, "NAME", "The C++ namespace, or the Go or Java package"},
            {"--skip", &skipped_, "OP", "An op to leave out; may be repeated"},
        }),
        "Only a file that was generated is ever overwritten."};
  }

 private:
  Outcome RunOn(const OF_Library* library, std::string* /*output*/) override {
    std::vector<OF_String> skipped;
    for (const std::string& op : skipped_) skipped.push_back(detail::ToAbi(op));
    const OF_WrapperOptions options = {sizeof(OF_WrapperOptions),
                                       static_cast<int32_t>(skipped.size()), skipped.data(),
                                       detail::ToAbi(name_), detail::ToAbi(name_space_)};
    return Outcome::OfArguments(Status::Adopt(
        OF_WriteWrappers(library, detail::ToAbi(language_), detail::ToAbi(folder_), &options)));
  }

  std::string language_;
  std::string folder_;
  std::string name_;
  std::string name_space_;
  std::vector<std::string> skipped_;
};

}  // namespace

std::unique_ptr<Command> MakeGenCommand() { return std::make_unique<GenCommand>(); }

}  // namespace opforge::cli
