// New cases that have a fair chance of being valid.

#ifndef OPFORGE_CHECKER_PROPOSE_H_
#define OPFORGE_CHECKER_PROPOSE_H_

#include <string_view>
#include <vector>

#include "checker/case.h"
#include "checker/random.h"

namespace opforge::check {

// Decides the attrs, then each rank, then each size and each integer input. With `asks_shapes`, it
// keeps to choices that the spec and the shape function allow while the rest is still unknown; that
// runs the plugin's code, so it is for a sandbox's child only.
Case Propose(const Subject& subject, const Variant& variant, bool asks_shapes, Random* random);

// The case with a small change or two, led by the error that it got, if any.
Case Neighbour(Case call, std::string_view refusal, Random* random);

// The case with some of its sizes so much larger that its inputs have about `elements`: enough for
// a kernel to vectorise, to tile, or to use threads.
std::vector<Case> Enlarged(const Case& call, int64_t elements, Random* random);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_PROPOSE_H_
