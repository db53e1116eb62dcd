#include "toolchain/compile/prologue.h"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <string_view>

#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

constexpr char kTensorFlowHeader[] = "opforge/tensorflow.h";
constexpr char kNativeHeader[] = "opforge/op.h";

// A string literal that holds a comment's opening confuses this, but only after the prologue.
std::string WithoutComments(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = 1;
    if (text.substr(0, 2) == "//") {
      length = std::min(text.find('\n'), text.size());
    } else if (text.substr(0, 2) == "/*") {
      length = std::min(text.find("*/", 2), text.size() - 2) + 2;
    } else {
      result += text[0];
    }
    text.remove_prefix(length);
  }
  return result;
}

class PrologueScanner {
 public:
  // A header, "" if the source must be compiled without one, or nothing if it is still open.
  using Verdict = std::optional<std::string>;

  explicit PrologueScanner(const Arguments& include_folders) : folders_(include_folders) {}

  Verdict Scan(const std::string& path, const std::string& content) {
    if (!seen_.insert(Digest(content)).second) return std::nullopt;
    std::istringstream lines(WithoutComments(content));
    std::string guard;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      char hash = 0;
      std::string directive, operand;
      if (!(words >> hash)) continue;
      if (hash != '#') return "";
      words >> directive >> operand;
      if (directive == "include") {
        if (Verdict verdict = Include(operand, FolderOf(path))) return verdict;
      } else if (directive == "ifndef" && guard.empty() && operand.find("_H") != operand.npos) {
        guard = operand;
      } else if (directive == "define") {
        if (operand != guard && operand != "EIGEN_USE_THREADS") return "";
      } else if (directive != "endif" && (directive != "pragma" || operand != "once")) {
        return "";
      }
    }
    return std::nullopt;
  }

 private:
  Verdict Include(const std::string& operand, const std::string& own_folder) {
    if (operand.size() < 3 || (operand[0] != '"' && operand[0] != '<')) return "";
    const std::string name = operand.substr(1, operand.size() - 2);
    if (name == kTensorFlowHeader || name == kNativeHeader) return name;
    if (name.rfind("tensorflow/core/", 0) == 0) return kTensorFlowHeader;

    Arguments folders = folders_;
    if (operand[0] == '"') folders.insert(folders.begin(), own_folder);
    for (const std::string& folder : folders) {
      const std::string path = folder + "/" + name;
      if (const std::optional<std::string> content = ReadFile(path)) return Scan(path, *content);
    }
    // Not the user's, so the system's. Standard headers, unlike other libraries', have no folder.
    return name.find('/') == name.npos ? Verdict() : "";
  }

  const Arguments& folders_;
  std::set<std::string> seen_;
};

}  // namespace

std::string LeadingHeader(const std::string& source, const Arguments& include_folders) {
  return PrologueScanner(include_folders).Scan(source, ReadFile(source).value_or("")).value_or("");
}

}  // namespace opforge::toolchain
