// Compares an op's registered gradient with finite differences of its kernel.

#ifndef OPFORGE_CHECKER_GRADIENT_H_
#define OPFORGE_CHECKER_GRADIENT_H_

#include "checker/case.h"
#include "checker/execute.h"

namespace opforge::check {

// `forward` is the case's own run, which has succeeded. Does nothing for a case that differences
// cannot judge: one that is large, has 16-bit floats, or has numbers near 0 or far from it.
void CheckGradient(const Case& call, const Execution& forward);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_GRADIENT_H_
