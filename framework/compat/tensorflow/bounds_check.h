// Checking an index that came from a tensor.

#ifndef OPFORGE_COMPAT_BOUNDS_CHECK_H_
#define OPFORGE_COMPAT_BOUNDS_CHECK_H_

#include <type_traits>

#include "opforge/base/macros.h"

namespace tensorflow {

// Whether 0 <= index < limit.
template <typename Index, typename Limit>
OPFORGE_HOST_DEVICE constexpr bool FastBoundsCheck(Index index, Limit limit) {
  using Unsigned = std::make_unsigned_t<decltype(index + limit)>;
  return static_cast<Unsigned>(index) < static_cast<Unsigned>(limit);
}

namespace internal {

// Reads the value once, so that the value which was checked is also the value that is used.
template <typename T>
OPFORGE_HOST_DEVICE T SubtleMustCopy(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

}  // namespace internal
}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_BOUNDS_CHECK_H_
