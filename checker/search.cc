#include "checker/search.h"

#include <absl/strings/ascii.h>

#include <set>

#include "checker/propose.h"

namespace opforge::check {
namespace {

constexpr size_t kProposals = 32;
constexpr size_t kNeighbours = 64;
constexpr size_t kEnoughValid = 8;
constexpr size_t kCasesForEachObstacle = 6;

// A message without what is likely to be a value: its numbers, and what follows "got" or "but".
std::string Gist(std::string_view message) {
  for (const char* word : {" got ", " but ", " is: ", " was "})
    message = message.substr(0, message.find(word, 24));
  std::string gist;
  for (const unsigned char c : message.substr(0, 160)) {
    if (absl::ascii_isalpha(c)) gist += static_cast<char>(c);
  }
  return gist;
}

// Sizes that differ show a kernel that mixes up its axes, and sizes of 1 show nothing.
int64_t Worth(const Case& call) {
  std::set<int64_t> sizes;
  int64_t axes = 0;
  for (const Tensor& input : call.inputs) {
    for (const int64_t size : input.shape().dim_sizes()) {
      if (size > 1) sizes.insert(size);
      axes += size > 1;
    }
  }
  return call.CountElements() > kManyElements
             ? 0
             : 4 * std::min<int64_t>(sizes.size(), 3) + std::min<int64_t>(axes, 3);
}

}  // namespace

std::vector<Case> Search::Find(const Subject& subject, const Variant& variant, int rounds) {
  obstacles_.clear();
  last_refusal_.clear();
  kernel_has_refused_ = false;
  std::vector<Case> valid, empty;
  for (; rounds > 0 && valid.size() < kEnoughValid && !trials_.is_exhausted(); --rounds) {
    std::vector<Case> cases = trials_.Propose(subject, variant, kProposals, &random_);
    for (Case& call : cases) {
      if (!preludes_.empty()) call.before = random_.Pick(preludes_);
    }
    for (size_t i = 0; i < kNeighbours && !obstacles_.empty(); ++i)
      cases.push_back(NextNeighbour());

    const std::vector<Verdict> verdicts = trials_.Run(cases, Depth::kProbe);
    for (size_t i = 0; i < cases.size(); ++i) {
      if (verdicts[i].is_valid())
        (verdicts[i].has_empty_outputs ? empty : valid).push_back(cases[i]);
      if (!verdicts[i].is_valid() || verdicts[i].has_empty_outputs)
        NoteRefusal(cases[i], verdicts[i]);
    }
    if (!valid.empty()) rounds = std::min(rounds, 3);
  }
  return valid.empty() ? random_.Sample(empty, kEnoughValid) : valid;
}

void Search::NoteRefusal(const Case& call, const Verdict& verdict) {
  // A crash is an obstacle too, and may name the input that is too small.
  const std::string& message =
      verdict.problems.empty() ? verdict.refusal : verdict.problems[0].message;
  std::vector<Refused>& cases = obstacles_[Gist(message)].cases;
  // The kernel's word counts for more than the shape function's, which comes first.
  if (cases.empty() && !message.empty() && !(verdict.is_misshapen && kernel_has_refused_)) {
    last_refusal_ = message;
    kernel_has_refused_ = !verdict.is_misshapen;
  }
  // Newer cases replace older ones, so that the search drifts where the messages do not lead it.
  Refused& slot = cases.size() < kCasesForEachObstacle ? cases.emplace_back() : random_.Pick(cases);
  slot = {call, message};
}

Case Search::NextNeighbour() {
  Obstacle* chosen = nullptr;
  for (int i = 0; i < 3; ++i) {
    Obstacle& other = std::next(obstacles_.begin(), random_.Below(obstacles_.size()))->second;
    if (chosen == nullptr || other.tries < chosen->tries) chosen = &other;
  }
  ++chosen->tries;
  const Refused& refused = random_.Pick(chosen->cases);
  return Neighbour(refused.call, refused.message, &random_);
}

std::vector<Case> Search::Diversify(std::vector<Case> valid, int rounds) {
  for (; rounds > 0; --rounds) {
    std::vector<Case> cases;
    while (cases.size() < kNeighbours) {
      const Case &a = random_.Pick(valid), &b = random_.Pick(valid);
      cases.push_back(Neighbour(Worth(a) > Worth(b) ? a : b, "", &random_));
    }
    const std::vector<Verdict> verdicts = trials_.Run(cases, Depth::kProbe);
    for (size_t i = 0; i < cases.size(); ++i) {
      if (verdicts[i].is_valid() && !verdicts[i].has_empty_outputs) valid.push_back(cases[i]);
    }
  }
  std::stable_sort(valid.begin(), valid.end(),
                   [](const Case& a, const Case& b) { return Worth(a) > Worth(b); });
  return valid;
}

std::vector<Case> Search::NearMisses() const {
  std::vector<Case> cases;
  for (const auto& [gist, obstacle] : obstacles_) cases.push_back(obstacle.cases[0].call);
  return cases;
}

std::vector<std::vector<Case>> FindPreludes(const Subjects& subjects, const Sandbox& sandbox,
                                            Random* random) {
  constexpr int kRounds = 4;
  std::vector<std::vector<Case>> preludes = {{}};
  for (const bool is_filling : {false, true}) {
    const std::vector<std::vector<Case>> known = preludes;
    for (const auto& [name, subject] : subjects) {
      const bool fits = is_filling ? subject.takes_resource() && subject.outputs().empty()
                                   : subject.gives_resource() && !subject.takes_resource();
      if (!fits) continue;
      Trials trials(sandbox);  // What goes wrong here is found when that op's own turn comes.
      Search search(&trials, random, known);
      for (size_t i = 0; i < std::min<size_t>(subject.variants.size(), is_filling ? 2 : 16); ++i) {
        for (Case& call : random->Sample(search.Find(subject, subject.variants[i], kRounds), 2)) {
          std::vector<Case> prelude = std::exchange(call.before, {});
          prelude.push_back(call);
          preludes.push_back(std::move(prelude));
        }
      }
    }
  }
  return preludes;
}

}  // namespace opforge::check
