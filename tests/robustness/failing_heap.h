// A heap that fails on request. Linking this in puts it under every allocation of the process: the
// library's, a plugin's, the C++ runtime's and the dynamic linker's.

#ifndef OPFORGE_TESTS_ROBUSTNESS_FAILING_HEAP_H_
#define OPFORGE_TESTS_ROBUSTNESS_FAILING_HEAP_H_

#include <cstdint>

namespace opforge::failing_heap {

// Lets `successes` allocations succeed, on any thread, and the next `failures` fail.
void FailAfter(int64_t successes, int64_t failures);

// Lets all succeed again. Returns whether any has failed since FailAfter.
bool Recover();

// Of those that FailAfter allowed.
int64_t SuccessesLeft();

// Goes up with each block that is allocated, and down with each that is freed.
int64_t LiveBlocks();

}  // namespace opforge::failing_heap

#endif  // OPFORGE_TESTS_ROBUSTNESS_FAILING_HEAP_H_
