// BitCast: the bits of a value, seen as another type of the same size.

#ifndef OPFORGE_BASE_BIT_CAST_H_
#define OPFORGE_BASE_BIT_CAST_H_

#include "opforge/base/macros.h"

namespace opforge::detail {

template <typename To, typename From>
OPFORGE_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(to));
  return to;
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_BIT_CAST_H_
