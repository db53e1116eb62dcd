// Whether graphs that were saved with one version of a library still run on another. It compares
// declarations, so it cannot see a kernel or a shape function that has changed its mind.

#ifndef OPFORGE_CHECKER_DIFF_H_
#define OPFORGE_CHECKER_DIFF_H_

#include <string>
#include <vector>

#include "opforge/c/library.h"

namespace opforge::check {

struct Change {
  std::string op;
  bool is_breaking;  // Some graph that ran would fail, or would mean something else.
  std::string message;
};

// By op.
std::vector<Change> Diff(const OF_LibraryInfo& old_library, const OF_LibraryInfo& new_library);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_DIFF_H_
