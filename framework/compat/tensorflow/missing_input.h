// Asking for an input that the op lacks. TensorFlow did not check the index, and some sources ask
// for such an input and never use it.

#ifndef OPFORGE_COMPAT_MISSING_INPUT_H_
#define OPFORGE_COMPAT_MISSING_INPUT_H_

#include <cstdint>

namespace opforge::compat {

// Calls `context.input(index)`, which throws. The function is marked pure, so GCC drops a call
// whose result is unused, once the caller is inlined. Clang would assume that a pure function
// cannot throw, so it does not get the attribute.
template <typename Context>
#if !defined(__clang__) && __GNUC__ >= 12
__attribute__((pure, noipa))
#endif
decltype(auto)
MissingInput(const Context& context, int64_t index) {
  return context.input(index);
}

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_MISSING_INPUT_H_
