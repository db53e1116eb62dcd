// All that is asked of one case. For a sandbox's child only: see verdict.h for what it tells.

#ifndef OPFORGE_CHECKER_EXAMINE_H_
#define OPFORGE_CHECKER_EXAMINE_H_

#include "checker/case.h"

namespace opforge::check {

enum class Depth {
  kProbe,  // Only whether the case is valid.
  kFull,
};

// Does the same for the same case, so that a finding can be reproduced from its case alone.
void Examine(const Case& call, Depth depth);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_EXAMINE_H_
