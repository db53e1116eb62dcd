// Optional: the parameter for an input that a caller may leave out.

#ifndef OPFORGE_SDK_FUNCTION_OPTIONAL_H_
#define OPFORGE_SDK_FUNCTION_OPTIONAL_H_

#include "opforge/base/macros.h"
#include "opforge/sdk/function/failure.h"

namespace opforge {

// X is what the parameter would be if the input were not optional, as in Optional<In<T, 1>>. Unlike
// std::optional this works on a GPU, and reading an input that is absent fails the call.
template <typename X>
class Optional {
 public:
  // Only the SDK constructs an Optional. `given` is ignored unless `is_given` is true.
  OPFORGE_INLINE Optional(bool is_given, const X& given) : given_(given), is_given_(is_given) {}

  // Returns whether the caller gave the input.
  OPFORGE_INLINE bool has_value() const { return is_given_; }
  // Returns has_value(), so that `if (bias)` works.
  OPFORGE_INLINE explicit operator bool() const { return is_given_; }

  // Returns the input. Fails the call if the input was left out.
  OPFORGE_INLINE const X& operator*() const {
    if (!is_given_) Fail("the function reads an optional input that was left out");
    return given_;
  }
  // Gives access to the input's methods. Fails the call if the input was left out.
  OPFORGE_INLINE const X* operator->() const { return &**this; }

  // Returns the input if it is given, and `otherwise` if it is not.
  OPFORGE_INLINE X value_or(const X& otherwise) const { return is_given_ ? given_ : otherwise; }

 private:
  X given_;
  bool is_given_;
};

}  // namespace opforge

#endif  // OPFORGE_SDK_FUNCTION_OPTIONAL_H_
