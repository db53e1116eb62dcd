// opforge check: looks for bugs in a plugin's ops, on inputs that it invents.

#include "checker/check.h"

#include <cstdio>

#include "checker/report.h"
#include "cli/number.h"
#include "cli/plugin.h"
#include "framework/host/file/read_file.h"
#include "opforge/cc/library.h"
#include "toolchain/wrappers/text.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge check my_op.so

It runs each op on valid and on hostile inputs, in child processes and with your rights. Progress
goes to stderr. Each finding comes with a command that reproduces it. The exit status is 1 if there
is a finding. An op for which no valid input is found is "not checked": give it an example.)";

// `argument` is the JSON itself if it starts with a brace, and otherwise names a file.
Status ReadJson(const std::string& argument, Json* json) {
  if (argument[0] == '{') return ParseJson(argument, json);
  std::string text;
  OPFORGE_RETURN_IF_ERROR(host::ReadFileOrPipe(argument, &text));
  return ParseJson(text, json);
}

// OpForge adds such ops to an extension that was written for PyTorch. They serve its other ops.
bool IsAddedToExtension(const std::string& op) {
  const std::string path = ">" + op;
  return path.find(">Extension>") != path.npos || path.find(">Autograd>") != path.npos;
}

class CheckCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        "check", "Look for bugs in a plugin's ops",
        others_.OptionsAfter({
            {"library", &path_, "LIB.so", "The plugin to check"},
            {"--standard", &standard_, "", "Take the built-in ops in place of a plugin"},
            {"--op", &ops_, "OP", "Check only this op; may be repeated"},
            {"--examples", &examples_, "JSON", "Valid cases to start from, or a file of them"},
            {"--case", &case_, "JSON", "Run only this case, or the one in this file, on one --op"},
            {"--ignore", &ignored_, "[OP:]KIND", "A kind of finding to pass; may be repeated"},
            {"--seed", &seed_, "N", "Chooses the cases; 1 by default"},
            {"--effort", &effort_, "X", "Multiplies the number of cases"},
            {"--timeout", &timeout_, "SECONDS", "When one call is a hang; 2 by default"},
            {"--strict", &strict_, "", "Fail also if an op is not checked, or only partly"},
            {"--json", &json_, "", "Print the report as JSON"},
        }),
        kDetails};
  }

  std::vector<std::string> plugins() const override {
    std::vector<std::string> paths = others_.paths();
    paths.push_back(path_);
    return paths;
  }

  bool isolated() const override { return true; }

  Outcome Run(std::string* output) override {
    if (path_.empty() != standard_) return Outcome::WrongUsage("Give one plugin, or --standard.");
    if (!case_.empty() && ops_.size() != 1) return Outcome::WrongUsage("--case needs one --op.");
    if (Outcome loaded = Load(); !loaded.status.ok()) return loaded;
    std::vector<const check::Subject*> chosen;
    check::Case only;
    if (Status read = ReadArguments(&chosen, &only); !read.ok()) return Outcome::OfArguments(read);

    check::Report report = StartReport();
    bool has_failed = false;
    for (const check::Subject* subject : chosen) {
      std::fprintf(stderr, "[%zu/%zu] %s: ", report.ops.size() + 1, chosen.size(),
                   subject->name().c_str());
      const check::OpReport& op = report.ops.emplace_back(
          case_.empty() ? CheckOp(subjects_, *subject, options_) : CheckCase(only, options_));
      std::fprintf(stderr, "%s\n", Headline(op).c_str());
      has_failed |= strict_ ? op.result != check::OpReport::kPassed : !op.findings.empty();
    }
    *output = json_ ? ReportJson(report).Dump() + "\n" : toolchain::Printable(ReportText(report));
    return has_failed ? Outcome::Failed() : Outcome();
  }

 private:
  Outcome Load() {
    OF_Library* standard = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_StandardLibrary(&standard)));
    libraries_.emplace_back(standard);
    if (Outcome loaded = others_.Load(&libraries_); !loaded.status.ok()) return loaded;
    if (!standard_)
      OPFORGE_RETURN_IF_ERROR(
          LoadOpLibrary(path_, others_.load_options(), &libraries_.emplace_back()));
    std::vector<const OF_LibraryInfo*> all;
    for (const OpLibrary& library : libraries_) all.push_back(library.info());
    return FindSubjects(*(standard_ ? all.front() : all.back()), all, &subjects_);
  }

  Status ReadArguments(std::vector<const check::Subject*>* chosen, check::Case* only) {
    OPFORGE_RETURN_IF_ERROR(ParsePositive("--seed", seed_, &options_.seed));
    OPFORGE_RETURN_IF_ERROR(ParsePositive("--effort", effort_, &options_.effort));
    OPFORGE_RETURN_IF_ERROR(ParsePositive("--timeout", timeout_, &options_.timeout));
    if (options_.effort > 1000) return errors::InvalidArgument("--effort is at most 1000.");
    for (const std::string& op : ops_)
      OPFORGE_RETURN_IF_ERROR(
          errors::InContext(FindSubject(subjects_, op, &chosen->emplace_back()), "--op"));
    for (const auto& [name, subject] : subjects_) {
      if (ops_.empty() && !IsAddedToExtension(name)) chosen->push_back(&subject);
    }
    for (const std::string& rule : ignored_)
      OPFORGE_RETURN_IF_ERROR(errors::InContext(ReadIgnored(rule), "--ignore"));
    Json json;
    if (!examples_.empty()) {
      Status read = ReadJson(examples_, &json);
      if (read.ok()) read = ExamplesFromJson(subjects_, json, &options_.examples);
      OPFORGE_RETURN_IF_ERROR(errors::InContext(read, "--examples"));
    }
    if (case_.empty()) return Status();
    Status read = ReadJson(case_, &json);
    if (read.ok()) read = CaseFromJson(subjects_, ops_[0], json, only);
    return errors::InContext(read, "--case");
  }

  Status ReadIgnored(const std::string& rule) {
    const size_t colon = rule.find(':');
    const check::Subject* subject = nullptr;
    if (colon != rule.npos)
      OPFORGE_RETURN_IF_ERROR(FindSubject(subjects_, rule.substr(0, colon), &subject));
    const std::string kind = rule.substr(colon + 1);
    if (std::count(std::begin(check::kKindNames), std::end(check::kKindNames), kind) == 0) {
      return errors::InvalidArgument("'", kind, "' is not one of the kinds ",
                                     StrJoin(check::kKindNames, ", "), ".");
    }
    options_.ignored.insert(rule);
    return Status();
  }

  check::Report StartReport() const {
    check::Report report = {{"opforge", "check", standard_ ? "--standard" : path_}, {}, {}};
    const auto add = [](std::vector<std::string>& words, const char* option,
                        const std::string& value) {
      if (!value.empty()) words.insert(words.end(), {option, value});
    };
    for (const std::string& path : others_.paths()) add(report.command, "--plugin", path);
    for (const std::string& prefix : others_.prefixes())
      report.command.insert(report.command.end(), {"--prefix", prefix});
    if (others_.load_options().lazy_binding) report.command.push_back("--lazy-binding");
    add(report.command, "--timeout", timeout_);
    add(report.search_arguments, "--seed", seed_);
    add(report.search_arguments, "--effort", effort_);
    add(report.search_arguments, "--examples", examples_);
    return report;
  }

  PluginList others_;
  std::string path_, examples_, case_, seed_, effort_, timeout_;
  std::vector<std::string> ops_, ignored_;
  bool standard_ = false, strict_ = false, json_ = false;

  std::vector<OpLibrary> libraries_;
  check::Subjects subjects_;
  check::Options options_;
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace opforge::cli
