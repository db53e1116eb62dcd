#include "checker/campaign.h"

#include <cmath>

#include "checker/hostile.h"
#include "checker/invent.h"
#include "checker/propose.h"
#include "checker/search.h"

namespace opforge::check {
namespace {

// Input elements: enough to fill vectors and tiles, and enough for a loop to be shared by threads.
constexpr int64_t kMedium = 1500, kLarge = 100'000;

void Append(std::vector<Case>* cases, const std::vector<Case>& more) {
  cases->insert(cases->end(), more.begin(), more.end());
}

// The choices in a variant, as in "T = float", that no valid case has made.
std::vector<std::string> Gaps(const Subject& subject, const Variant& variant,
                              const Trials& trials) {
  const auto is_made = [&](auto has) {
    const std::vector<Variant>& valid = trials.valid_variants();
    return std::any_of(valid.begin(), valid.end(), has);
  };
  std::vector<std::string> gaps;
  if (!is_made([&](const Variant& valid) { return valid.label == variant.label; }))
    gaps.push_back(StrCat("the label '", variant.label, "'"));
  for (const auto& choice : variant.types) {
    if (is_made([&](const Variant& valid) { return Contains(valid.types, choice); })) continue;
    gaps.push_back(StrCat(detail::View(subject.attrs()[choice.first]->name), " = ", choice.second));
  }
  return gaps;
}

// All the cases for one op.
class Campaign {
 public:
  Campaign(const Subjects& subjects, const Subject& subject, const Options& options)
      : subject_(subject),
        options_(options),
        sandbox_{options.timeout, kLittleMemory},
        random_(options.seed, subject.name()),
        trials_(sandbox_),
        search_(&trials_, &random_,
                subject.takes_resource() ? FindPreludes(subjects, sandbox_, &random_)
                                         : std::vector<std::vector<Case>>()) {}

  void Run() {
    const std::vector<Case> examples = RunExamples();
    std::vector<Case> valid = examples;
    for (size_t i = 0; i < subject_.variants.size() && i < 8 && (i == 0 || valid.empty()); ++i) {
      const int rounds = Scaled(i == 0 && valid.empty() ? 120 : 6);
      Append(&valid, Find(subject_.variants[i], rounds));
    }
    if (valid.empty()) return Spoil(random_.Sample(search_.NearMisses(), 3), Scaled(100));

    valid = search_.Diversify(valid, Scaled(3));
    std::vector<Case> models = random_.Sample(valid, Scaled(2));
    models.insert(models.begin(), valid[0]);
    Append(&models, examples);
    trials_.Run(random_.Sample(valid, Scaled(48)), Depth::kFull);
    Enlarge(models, kMedium, Scaled(12));
    Enlarge(models, kLarge, Scaled(6));
    Spoil(models, Scaled(200));
    valid.resize((valid.size() + 1) / 2);
    RunOtherVariants(valid);
    ReuseKernels(valid, Scaled(24));
  }

  CampaignResult Finish() && {
    std::vector<std::string> gaps;
    for (const Variant& variant : subject_.variants) {
      for (const std::string& gap : Gaps(subject_, variant, trials_)) {
        if (!Contains(gaps, gap)) gaps.push_back(gap);
      }
    }
    std::string refusal;
    for (const auto& [variant, message] : failed_searches_) {
      if (refusal.empty() && !Gaps(subject_, variant, trials_).empty()) refusal = message;
    }
    return {std::move(trials_), std::move(refused_examples_), gaps, refusal};
  }

 private:
  int Scaled(double count) const { return static_cast<int>(std::ceil(count * options_.effort)); }

  std::vector<Case> Find(const Variant& variant, int rounds) {
    std::vector<Case> valid = search_.Find(subject_, variant, rounds);
    if (valid.empty()) failed_searches_.emplace_back(variant, search_.last_refusal());
    return valid;
  }

  std::vector<Case> KeepValid(const std::vector<Case>& cases,
                              const std::vector<Verdict>& verdicts) {
    std::vector<Case> valid;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (verdicts[i].is_valid()) valid.push_back(cases[i]);
    }
    return valid;
  }

  std::vector<Case> RunExamples() {
    std::vector<Case> examples;
    for (const Case& example : options_.examples) {
      if (example.subject == &subject_) examples.push_back(example);
    }
    const std::vector<Verdict> verdicts = trials_.Run(examples, Depth::kFull);
    for (size_t i = 0; i < examples.size(); ++i) {
      if (verdicts[i].refusal.empty()) continue;
      const std::string message = StrCat("refuses an example: ", verdicts[i].refusal);
      refused_examples_.push_back({{Kind::kRefusedExample, "", message}, examples[i], false});
    }
    return KeepValid(examples, verdicts);
  }

  // Most guesses at which sizes may grow are wrong, so it keeps those that prove valid.
  void Enlarge(const std::vector<Case>& models, int64_t elements, size_t count) {
    std::vector<Case> guesses;
    for (const Case& model : models) Append(&guesses, Enlarged(model, elements, &random_));
    guesses = random_.Sample(guesses, 3 * count);
    const std::vector<Case> valid = KeepValid(guesses, trials_.Run(guesses, Depth::kProbe));
    trials_.Run(random_.Sample(valid, count), Depth::kFull);
  }

  // Up to `count` cases for each model with one thing wrong, and a quarter as many with two.
  void Spoil(const std::vector<Case>& models, size_t count) {
    std::vector<Case> cases;
    for (const Case& model : models) {
      const std::vector<Case> once = random_.Sample(Hostile(model, &random_), count);
      Append(&cases, once);
      for (const Case& spoilt : random_.Sample(once, (count + 15) / 16))
        Append(&cases, random_.Sample(Hostile(spoilt, &random_), 4));
    }
    trials_.Run(cases, Depth::kFull);
  }

  // A session calls one kernel object again and again. This comes last, so that a bug which needs
  // no earlier call is reported without one.
  void ReuseKernels(const std::vector<Case>& valid, size_t count) {
    if (subject_.needs_graph()) return;
    std::vector<Case> cases = random_.Sample(valid, count);
    for (Case& call : cases) {
      const std::vector<Case> others = random_.Sample(valid, 16);
      const auto shares = [&](const Case& other) { return call.SharesKernelWith(other); };
      const auto earlier = std::find_if(others.begin(), others.end(), shares);
      if (call.before.empty()) call.before = {earlier != others.end() ? *earlier : call};
      call.before.back().before.clear();
    }
    trials_.Run(cases, Depth::kFull);
  }

  std::vector<Case> Retyped(const std::vector<Case>& valid, const Variant& variant, size_t count) {
    std::vector<Case> cases;
    while (cases.size() < count)
      cases.push_back(Inventor(&random_, Hints()).Retyped(random_.Pick(valid), variant));
    return cases;
  }

  // The variants share one budget, but each gets a few cases however many there are.
  void RunOtherVariants(const std::vector<Case>& valid) {
    const std::vector<Variant>& variants = subject_.variants;
    const auto share = [&](double budget, int least, int most) {
      return Scaled(std::clamp<double>(budget / static_cast<double>(variants.size()), least, most));
    };
    std::vector<Case> cases;
    for (const Variant& variant : variants)
      Append(&cases, Retyped(valid, variant, share(96, 2, 16)));
    cases = KeepValid(cases, trials_.Run(cases, Depth::kFull));

    int searches = Scaled(8);
    for (const Variant& variant : variants) {
      if (Gaps(subject_, variant, trials_).empty()) continue;
      std::vector<Case> more = Retyped(valid, variant, 24);
      more = KeepValid(more, trials_.Run(more, Depth::kProbe));
      if (more.empty() && searches-- > 0) more = Find(variant, Scaled(12));
      more = random_.Sample(more, 4);
      trials_.Run(more, Depth::kFull);
      Append(&cases, more);
    }

    std::vector<Variant> seen = {valid[0].variant()};
    std::vector<Case> models;
    for (const Case& call : cases) {
      if (Contains(seen, call.variant())) continue;
      seen.push_back(call.variant());
      models.push_back(call);
    }
    Enlarge(models, kMedium, Scaled(32));
    Enlarge(random_.Sample(models, Scaled(4)), kLarge, Scaled(4));
    Spoil(models, share(500, 4, 200));
  }

  const Subject& subject_;
  const Options& options_;
  const Sandbox sandbox_;
  Random random_;
  Trials trials_;
  Search search_;
  std::vector<Sighting> refused_examples_;
  std::vector<std::pair<Variant, std::string>> failed_searches_;  // Each with its last refusal.
};

}  // namespace

CampaignResult RunCampaign(const Subjects& subjects, const Subject& subject,
                           const Options& options) {
  Campaign campaign(subjects, subject, options);
  campaign.Run();
  return std::move(campaign).Finish();
}

}  // namespace opforge::check
