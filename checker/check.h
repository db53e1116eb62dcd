// Checks one op: runs its cases, shrinks what goes wrong, and says what was left unchecked.

#ifndef OPFORGE_CHECKER_CHECK_H_
#define OPFORGE_CHECKER_CHECK_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "checker/campaign.h"

namespace opforge::check {

struct Finding : Sighting {
  // If not, it showed only after the op's other cases had run in the same process.
  bool shows_alone;
};

struct OpReport {
  enum Result { kPassed, kFailed, kPartlyChecked, kNotChecked };

  const Subject* subject;
  Result result;
  int64_t cases;
  int64_t valid_cases;
  std::set<std::string> compared;  // As in Verdict.
  std::vector<Finding> findings;
  std::vector<std::string> notes;  // Sentences on what was left unchecked, and why.
};

// This process runs none of the plugin's code, and must have no other thread.
OpReport CheckOp(const Subjects& subjects, const Subject& subject, const Options& options);

// Examines one case as it is, and lets through what the plugin prints.
OpReport CheckCase(const Case& call, const Options& options);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_CHECK_H_
