// The cases that authors forget: each is a good one with one thing wrong.

#ifndef OPFORGE_CHECKER_HOSTILE_H_
#define OPFORGE_CHECKER_HOSTILE_H_

#include <vector>

#include "checker/case.h"
#include "checker/random.h"

namespace opforge::check {

// Empty tensors, wrong ranks, mismatched sizes, negative and huge integers, NaN and its kin, odd
// strings, other lengths of lists, and extreme attrs. A kernel may refuse any of them.
std::vector<Case> Hostile(const Case& call, Random* random);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_HOSTILE_H_
