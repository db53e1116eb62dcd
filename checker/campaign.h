// Which cases an op gets: valid ones, large ones and spoilt ones, for each of its types.

#ifndef OPFORGE_CHECKER_CAMPAIGN_H_
#define OPFORGE_CHECKER_CAMPAIGN_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "checker/case.h"
#include "checker/trials.h"

namespace opforge::check {

struct Options {
  uint64_t seed = 1;
  double timeout = 2;  // In seconds, for one call.
  double effort = 1;   // Multiplies the number of cases.
  std::vector<Case> examples;
  // Each is a kind's name, or as in "Op:kind".
  std::set<std::string, std::less<>> ignored;
};

struct CampaignResult {
  Trials trials;
  std::vector<Sighting> refused_examples;
  std::vector<std::string> gaps;  // The choices, as in "T = float", that no valid case has made.
  std::string last_refusal;       // Of the first search that left a gap.
};

CampaignResult RunCampaign(const Subjects& subjects, const Subject& subject,
                           const Options& options);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_CAMPAIGN_H_
