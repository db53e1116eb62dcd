// Verdict: what became of one case. A child process tells it piece by piece, as it may die at any
// point.

#ifndef OPFORGE_CHECKER_VERDICT_H_
#define OPFORGE_CHECKER_VERDICT_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "checker/sandbox.h"

namespace opforge::check {

enum class Kind {
  kCrash,
  kHang,
  kOutOfBounds,
  kUnwrittenOutput,
  kChangedInput,
  kMissingInput,
  kIgnoredStrides,
  kWrongShape,
  kVaries,
  kWrongGradient,
  kDeviceMismatch,
  kRefusedExample,
};

// By Kind.
inline constexpr std::string_view kKindNames[] = {
    "crash",         "hang",           "out-of-bounds",   "unwritten-output",
    "changed-input", "missing-input",  "ignored-strides", "wrong-shape",
    "varies",        "wrong-gradient", "device-mismatch", "refused-example"};

inline std::string_view NameOf(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

struct Problem {
  // Whether the two are likely to be one bug.
  bool IsLike(const Problem& other) const { return kind == other.kind && about == other.about; }

  Kind kind;
  std::string about;  // The argument, or else the step, that it concerns.
  std::string message;
};

struct Verdict {
  Verdict() = default;
  // `seconds` is the time limit that the task had.
  Verdict(const TaskResult& result, double seconds);

  // Null if there is none.
  const Problem* FindLike(const Problem& problem) const;

  // The shape function and the kernel both took the case.
  bool is_valid() const { return has_run && !is_misshapen; }

  bool has_run = false;
  bool has_empty_outputs = false;  // The op has outputs, and none has an element.
  bool is_misshapen = false;       // The shape function or the spec refused it.
  bool is_too_slow = false;
  bool has_died = false;
  std::string refusal;             // The first error that it got.
  std::set<std::string> compared;  // "gradient", and the types of devices.
  std::set<std::string> notes;
  std::vector<Problem> problems;
};

// For the child.
namespace tell {

void Ran(bool has_empty_outputs);
void Refused(std::string_view message, bool by_shape);
void Compared(std::string_view what);
// Of what is no finding, but is worth knowing.
void Noted(std::string_view sentence);
// `about` may name a tensor of a list, which then stands for the list.
void Found(Kind kind, std::string_view about, std::string_view message);

}  // namespace tell

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_VERDICT_H_
