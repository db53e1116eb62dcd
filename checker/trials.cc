#include "checker/trials.h"

#include "checker/propose.h"

namespace opforge::check {
namespace {

constexpr int kMostDeaths = 1000;
constexpr int kMostHangs = 8;
// After this, the shape function is taken to be one that cannot bear unknown shapes.
constexpr int kMostFailedProposals = 2;

}  // namespace

std::vector<Verdict> ExamineAll(const Sandbox& sandbox, const std::vector<Case>& cases,
                                size_t first, size_t end, Depth depth) {
  const auto examine = [&](size_t i) { Examine(cases[i], depth); };
  std::vector<Verdict> verdicts;
  for (const TaskResult& result : sandbox.Run(first, end, examine))
    verdicts.emplace_back(result, sandbox.seconds);
  return verdicts;
}

std::vector<Verdict> Trials::Run(const std::vector<Case>& cases, Depth depth) {
  const auto is_too_large = [&](const Case& call) {
    return call.CountElements() >= too_many_elements_;
  };
  std::vector<Verdict> verdicts;
  while (verdicts.size() < cases.size()) {
    const auto next = cases.begin() + verdicts.size();
    if (is_exhausted() || is_too_large(*next)) {
      verdicts.emplace_back();
      continue;
    }
    const size_t end = std::find_if(next, cases.end(), is_too_large) - cases.begin();
    for (Verdict& verdict : ExamineAll(sandbox_, cases, verdicts.size(), end, depth)) {
      if (LacksMemory(cases[verdicts.size()], verdict, depth)) {
        sandbox_.memory = kAmpleMemory;
        break;
      }
      Note(cases[verdicts.size()], verdict);
      verdicts.push_back(std::move(verdict));
    }
  }
  return verdicts;
}

// A new crash may be the sandbox's doing, as when a kernel cannot start its own threads.
bool Trials::LacksMemory(const Case& call, const Verdict& verdict, Depth depth) const {
  if (sandbox_.memory == kAmpleMemory || !verdict.has_died || verdict.problems.empty())
    return false;
  const Problem& last = verdict.problems.back();
  const auto is_it = [&](const Sighting& seen) { return seen.problem.IsLike(last); };
  return last.kind == Kind::kCrash && std::none_of(sightings_.begin(), sightings_.end(), is_it) &&
         !ExamineAll({sandbox_.seconds}, {call}, 0, 1, depth)[0].has_died;
}

void Trials::Note(const Case& call, const Verdict& verdict) {
  ++cases_;
  deaths_ += verdict.has_died;
  if (verdict.is_too_slow) too_many_elements_ = call.CountElements();
  compared_.insert(verdict.compared.begin(), verdict.compared.end());
  notes_.insert(verdict.notes.begin(), verdict.notes.end());
  if (verdict.is_valid()) {
    ++valid_cases_;
    if (Variant variant = call.variant(); !Contains(valid_variants_, variant))
      valid_variants_.push_back(std::move(variant));
  }
  for (const Problem& problem : verdict.problems) {
    // Only the first hang is reported, so the others need not be waited out.
    if (problem.kind == Kind::kHang && hangs_++ == 0) sandbox_.seconds /= 10;
    const auto known =
        std::find_if(sightings_.begin(), sightings_.end(),
                     [&](const Sighting& seen) { return seen.problem.IsLike(problem); });
    if (known == sightings_.end()) {
      sightings_.push_back({problem, call, verdict.is_misshapen});
    } else if (known->is_misshapen && !verdict.is_misshapen && problem.kind != Kind::kHang) {
      *known = {problem, call, false};
    }
  }
}

std::vector<Case> Trials::Propose(const Subject& subject, const Variant& variant, size_t count,
                                  Random* random) {
  std::vector<Case> cases;
  // Some do not ask the shape function, which may be wrong about shapes that are partial.
  const bool asks = subject.info().has_shape_rule && failed_proposals_ < kMostFailedProposals;
  const uint64_t seed = random->Next();
  const auto propose = [&](size_t i) {
    BeginStep("the shape function");
    Random own(seed + i);
    Send({CaseToJson(check::Propose(subject, variant, /*asks_shapes=*/true, &own)).Dump()});
  };
  for (const TaskResult& result : sandbox_.Run(0, asks ? count * 3 / 4 : 0, propose)) {
    failed_proposals_ += result.death.has_value();
    Json json;
    Case call;
    if (!result.messages.empty() && cli::ParseJson(result.messages[0][0], &json).ok() &&
        CaseFromJson(subject, json, &call).ok()) {
      cases.push_back(std::move(call));
    }
  }
  while (cases.size() < count)
    cases.push_back(check::Propose(subject, variant, /*asks_shapes=*/false, random));
  return cases;
}

bool Trials::is_exhausted() const { return deaths_ >= kMostDeaths || hangs_ >= kMostHangs; }

}  // namespace opforge::check
