// Trials: runs batches of one op's cases in sandboxes, and remembers what they have shown.

#ifndef OPFORGE_CHECKER_TRIALS_H_
#define OPFORGE_CHECKER_TRIALS_H_

#include <set>
#include <string>
#include <vector>

#include "checker/case.h"
#include "checker/examine.h"
#include "checker/random.h"
#include "checker/sandbox.h"
#include "checker/verdict.h"

namespace opforge::check {

// The verdicts on the cases from `first` to `end`, or to the first that ends its process.
std::vector<Verdict> ExamineAll(const Sandbox& sandbox, const std::vector<Case>& cases,
                                size_t first, size_t end, Depth depth);

// A problem, and a case that has shown it.
struct Sighting {
  Problem problem;
  Case call;
  bool is_misshapen;
};

class Trials {
 public:
  explicit Trials(const Sandbox& sandbox) : sandbox_(sandbox) {}

  // Gives a verdict for each case. Once exhausted it runs no more, and their verdicts are blank.
  std::vector<Verdict> Run(const std::vector<Case>& cases, Depth depth);
  // As in propose.h.
  std::vector<Case> Propose(const Subject& subject, const Variant& variant, size_t count,
                            Random* random);

  // So many cases have crashed or hung that more would only take time.
  bool is_exhausted() const;

  // One for each problem that is unlike the others.
  const std::vector<Sighting>& sightings() const { return sightings_; }
  const std::vector<Variant>& valid_variants() const { return valid_variants_; }
  const std::set<std::string>& compared() const { return compared_; }
  const std::set<std::string>& notes() const { return notes_; }
  int64_t cases() const { return cases_; }
  int64_t valid_cases() const { return valid_cases_; }

 private:
  bool LacksMemory(const Case& call, const Verdict& verdict, Depth depth) const;
  void Note(const Case& call, const Verdict& verdict);

  Sandbox sandbox_;
  std::vector<Sighting> sightings_;
  std::vector<Variant> valid_variants_;
  std::set<std::string> compared_;
  std::set<std::string> notes_;
  int64_t cases_ = 0;
  int64_t valid_cases_ = 0;
  int64_t too_many_elements_ = INT64_MAX;  // A case with as many has been too slow.
  int deaths_ = 0;
  int hangs_ = 0;
  int failed_proposals_ = 0;
};

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_TRIALS_H_
