// Tensors beside memory that cannot be touched, so that one step outside them is a fault.

#ifndef OPFORGE_CHECKER_GUARDED_H_
#define OPFORGE_CHECKER_GUARDED_H_

#include <cstdint>
#include <string>

#include "opforge/base/tensor.h"

namespace opforge::check {

// A tensor seldom fills its pages, so only one of its ends can lie against a guard.
enum class Guard { kAfter, kBefore };

// Gives `tensor`, whose type and shape are set, counted memory in which every byte is `poison`, as
// is the rest of its pages. `name` is as in "input 'x'". Returns false if there is no memory.
bool AllocateGuarded(const std::string& name, Guard guard, uint8_t poison, OF_Tensor* tensor);

// Gets a tensor's name, and a sentence about it.
using ReportOverrun = void (*)(const std::string& name, const std::string& message);

// Reports a write to the rest of the pages of a tensor from AllocateGuarded.
void CheckPadding(const Tensor& tensor, ReportOverrun report);

// From now on a fault in a guard is reported, before it ends the process as it would have.
void WatchGuards(ReportOverrun report);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_GUARDED_H_
