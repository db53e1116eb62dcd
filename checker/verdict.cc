#include "checker/verdict.h"

#include <algorithm>

#include "opforge/base/str_cat.h"

namespace opforge::check {
namespace {

constexpr char kRan[] = "ran", kRefused[] = "refused", kCompared[] = "compared", kNoted[] = "noted";

Problem ProblemOf(const Death& death, double seconds) {
  if (death.is_timeout) {
    return {Kind::kHang, "", StrCat(death.step, " does not return within ", seconds, " s")};
  }
  return {Kind::kCrash, StrCat(death.step.substr(0, death.step.find(',')), death.cause),
          StrCat(death.step, " ends the process: ", death.cause,
                 death.last_words.empty() ? "" : ". It last printed: ", death.last_words)};
}

}  // namespace

Verdict::Verdict(const TaskResult& result, double seconds) {
  for (const Message& message : result.messages) {
    if (message.size() != 3) continue;
    const auto* kind = std::find(std::begin(kKindNames), std::end(kKindNames), message[0]);
    if (kind != std::end(kKindNames)) {
      problems.push_back({static_cast<Kind>(kind - kKindNames), message[1], message[2]});
    } else if (message[0] == kRan) {
      has_run = true;
      has_empty_outputs = !message[1].empty();
    } else if (message[0] == kRefused) {
      is_misshapen |= !message[1].empty();
      if (refusal.empty()) refusal = message[2];
    } else if (message[0] == kCompared) {
      compared.insert(message[1]);
    } else if (message[0] == kNoted) {
      notes.insert(message[2]);
    }
  }
  if (!result.death) return;
  has_died = true;
  is_too_slow = result.death->is_excused;
  // A fault in a guard has been told already, and in better words.
  const bool is_told =
      !result.death->is_timeout && !problems.empty() && problems.back().kind == Kind::kOutOfBounds;
  if (!is_told && !is_too_slow) problems.push_back(ProblemOf(*result.death, seconds));
}

const Problem* Verdict::FindLike(const Problem& problem) const {
  for (const Problem& other : problems) {
    if (other.IsLike(problem)) return &other;
  }
  return nullptr;
}

namespace tell {

void Ran(bool has_empty_outputs) { Send({kRan, has_empty_outputs ? "empty" : "", ""}); }

void Refused(std::string_view message, bool by_shape) {
  Send({kRefused, by_shape ? "shape" : "", std::string(message.substr(0, 1000))});
}

void Compared(std::string_view what) { Send({kCompared, std::string(what), ""}); }

void Noted(std::string_view sentence) { Send({kNoted, "", std::string(sentence)}); }

void Found(Kind kind, std::string_view about, std::string_view message) {
  Send({std::string(NameOf(kind)), std::string(about.substr(0, about.find('['))),
        std::string(message)});
}

}  // namespace tell
}  // namespace opforge::check
