// What `opforge check` prints, for people and as JSON.

#ifndef OPFORGE_CHECKER_REPORT_H_
#define OPFORGE_CHECKER_REPORT_H_

#include <string>
#include <vector>

#include "checker/check.h"

namespace opforge::check {

struct Report {
  // The words that start a command which loads the same libraries, with the same time limit.
  std::vector<std::string> command;
  // What else it takes for the same cases to run: the seed, the effort and the examples.
  std::vector<std::string> search_arguments;
  std::vector<OpReport> ops;
};

// As in "passed (412 cases, 96 valid)".
std::string Headline(const OpReport& op);

// The ops that have anything to say, and a line of totals.
std::string ReportText(const Report& report);
// With that text as one of its values.
Json ReportJson(const Report& report);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_REPORT_H_
