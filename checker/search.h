// Search: finds cases that an op takes, by trying. An op's error messages stand in for coverage: a
// case that gets a new one has probably passed one more check, so its neighbours are tried next.

#ifndef OPFORGE_CHECKER_SEARCH_H_
#define OPFORGE_CHECKER_SEARCH_H_

#include <map>
#include <string>
#include <vector>

#include "checker/trials.h"

namespace opforge::check {

class Search {
 public:
  // Each case gets one of `preludes` as its calls before, if there are any.
  Search(Trials* trials, Random* random, std::vector<std::vector<Case>> preludes = {})
      : trials_(*trials), random_(*random), preludes_(std::move(preludes)) {}

  // Some valid cases, or none. A round is about a hundred tries.
  std::vector<Case> Find(const Subject& subject, const Variant& variant, int rounds);

  // Adds valid cases with other sizes, ranks and attrs, and puts the most telling first.
  std::vector<Case> Diversify(std::vector<Case> valid, int rounds);

  // A case for each error that the last Find got.
  std::vector<Case> NearMisses() const;
  // The one of those errors that took longest to reach.
  const std::string& last_refusal() const { return last_refusal_; }

 private:
  struct Refused {
    Case call;
    std::string message;
  };
  // The cases whose errors differ only in their numbers.
  struct Obstacle {
    std::vector<Refused> cases;
    int64_t tries = 0;
  };

  void NoteRefusal(const Case& call, const Verdict& verdict);
  Case NextNeighbour();

  Trials& trials_;
  Random& random_;
  const std::vector<std::vector<Case>> preludes_;
  std::map<std::string, Obstacle> obstacles_;
  std::string last_refusal_;
  bool kernel_has_refused_ = false;
};

// Ways to get a resource for an op that takes one: no call, a call of each op that makes one, and
// that followed by each op that may fill it.
std::vector<std::vector<Case>> FindPreludes(const Subjects& subjects, const Sandbox& sandbox,
                                            Random* random);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_SEARCH_H_
