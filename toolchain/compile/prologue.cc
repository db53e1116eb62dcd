#include "toolchain/compile/prologue.h"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <string_view>

#include "framework/host/text/strings.h"
#include "toolchain/compile/files.h"
#include "toolchain/compile/torch.h"

namespace opforge::toolchain {
namespace {

constexpr char kTensorFlowHeader[] = "opforge/tensorflow.h";
constexpr char kNativeHeader[] = "opforge/op.h";
constexpr char kCudaMacro[] = "GOOGLE_CUDA";
constexpr char kRocmMacro[] = "TENSORFLOW_USE_ROCM";

// A string literal that holds a comment's opening confuses this, but only after the prologue.
std::string WithoutComments(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = 1;
    if (StartsWith(text, "//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (StartsWith(text, "/*")) {
      length = std::min(text.find("*/", 2), text.size() - 2) + 2;
    } else {
      result += text[0];
    }
    text.remove_prefix(length);
  }
  return result;
}

// Whether the rest of an #if or #ifdef line only asks whether this is a build for a GPU.
bool AsksForGpu(const std::string& condition) {
  std::string spaced = condition;
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == '(' || c == ')' || c == '|'; }, ' ');
  std::istringstream words(spaced);
  bool asks = false;
  for (std::string word; words >> word;) {
    if (word == "defined") continue;
    if (word != kCudaMacro && word != kRocmMacro) return false;
    asks = true;
  }
  return asks;
}

// Reads past a block that is left out. False unless it ends in #endif, with no other branch.
bool SkipBlock(std::istream& lines) {
  int depth = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    char hash = 0;
    std::string directive;
    if (!(words >> hash >> directive) || hash != '#') continue;
    if (depth == 0 && StartsWith(directive, "e") && directive != "error")
      return directive == "endif";
    depth += StartsWith(directive, "if") - (directive == "endif");
  }
  return false;
}

// The position after the bracket that closes the first one from `at` on.
size_t EndOfArguments(std::string_view code, size_t at) {
  bool in_text = false;
  for (int depth = 0; at < code.size(); ++at) {
    if (code[at] == '\\') {
      ++at;
    } else if (code[at] == '"') {
      in_text = !in_text;
    } else if (!in_text) {
      depth += code[at] == '(';
      if (code[at] == ')' && --depth == 0) return at + 1;
    }
  }
  return code.size();
}

class PrologueScanner {
 public:
  // A header, "" if the source must be compiled without one, or nothing if it is still open.
  using Verdict = std::optional<std::string>;

  PrologueScanner(const Arguments& include_folders, bool for_gpu)
      : folders_(include_folders), for_gpu_(for_gpu) {}

  Verdict Scan(const std::string& path, const std::string& content) {
    if (!seen_.insert(Digest(content)).second) return std::nullopt;
    std::istringstream lines(WithoutComments(content));
    std::string guard;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      char hash = 0;
      std::string directive, operand;
      if (!(words >> hash)) continue;
      if (StartsWith(line, "using namespace std;") &&
          line.find_last_not_of(" \r") == line.find(';'))
        continue;
      if (hash != '#') return "";
      words >> directive;
      if (directive == "if" || directive == "ifdef") {
        std::getline(words, operand);
        if (for_gpu_ || !AsksForGpu(operand) || !SkipBlock(lines)) return "";
        continue;
      }
      words >> operand;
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
    if (name == "opforge/function.h") return kNativeHeader;  // That is most of what it includes.
    if (StartsWith(name, "tensorflow/core/")) return kTensorFlowHeader;
    if (IsTorchHeader(name)) return "opforge/torch.h";
    for (const char* harmless :
         {"sys/", "Eigen/", "unsupported/Eigen/", "opforge/math.h", "opforge/logging.h"}) {
      if (StartsWith(name, harmless)) return std::nullopt;
    }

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
  const bool for_gpu_;
  std::set<std::string> seen_;
};

}  // namespace

std::string LeadingHeader(const std::string& source, const Arguments& include_folders,
                          const Arguments& flags) {
  const bool for_gpu = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag.find(kCudaMacro) != flag.npos || flag.find(kRocmMacro) != flag.npos;
  });
  PrologueScanner scanner(include_folders, for_gpu);
  return scanner.Scan(source, ReadFile(source).value_or("")).value_or("");
}

bool HasElseAfterRequires(std::string_view text) {
  const std::string code = WithoutComments(text);
  for (size_t at = 0; (at = code.find("OP_REQUIRES", at)) != code.npos;) {
    at = EndOfArguments(code, at);
    std::istringstream rest(code.substr(at, 200));
    char semicolon = 0;
    std::string word;
    if (rest >> semicolon >> word && semicolon == ';' && StartsWith(word, "else")) return true;
  }
  return false;
}

}  // namespace opforge::toolchain
