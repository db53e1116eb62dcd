// Asking for an input that the op lacks. TensorFlow did not check, and some sources ask for one and
// never use it.

#ifndef OPFORGE_COMPAT_MISSING_INPUT_H_
#define OPFORGE_COMPAT_MISSING_INPUT_H_

#include <cstdint>

namespace opforge::compat {

// `context.input(index)`, which throws. As the function is pure, GCC's optimiser drops a call whose
// result is not used, once the caller is inlined. Clang would take it to mean that it cannot throw.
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
