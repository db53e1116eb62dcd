// Changing a case's shapes in ways that may keep it valid. Nothing says which dimensions of an op's
// inputs must match, so these guess: those that are equal now, in a like position.

#ifndef OPFORGE_CHECKER_SIZES_H_
#define OPFORGE_CHECKER_SIZES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "checker/case.h"

namespace opforge::check {

// Dimensions that have one size.
struct SizeGroup {
  int64_t size;
  std::vector<std::pair<size_t, int>> places;  // Each is an input and an axis.
};

// All that have a size; those among them on one axis, counted from either end; and each alone.
std::vector<SizeGroup> SizeGroups(const Case& call);

enum class Resize {
  kKeepFirst,  // Elements.
  kKeepLast,
  kWithValues,  // Integers that spell the old size, in short inputs and in attrs, follow.
};

// The elements that the inputs would then have.
double ElementsWithSize(const Case& call, const SizeGroup& group, int64_t size);
Case WithSize(Case call, const SizeGroup& group, int64_t size, Resize how = Resize::kKeepFirst);

// Takes the group's dimensions away, at most one from each input.
Case WithoutAxes(Case call, const SizeGroup& group);

Case WithShape(Case call, size_t input, const Sizes& sizes);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_SIZES_H_
