// The check of each index into a view, which `opforge build --debug` turns on by defining
// OPFORGE_DEBUG. A bad index fails the kernel call, with the file and line of the indexing.

#ifndef OPFORGE_BASE_CHECKED_INDEX_H_
#define OPFORGE_BASE_CHECKED_INDEX_H_

// The check is off in CUDA sources, because GPU code cannot throw.
#if defined(OPFORGE_DEBUG) && !defined(__CUDACC__)
#define OPFORGE_CHECKS_INDICES

#include <cstdint>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/span.h"

namespace opforge::detail {

// Throws if an index is out of range. There may be fewer `indices` than `sizes`.
inline void CheckIndices(const char* file, int line, Span<int64_t> indices, Span<int64_t> sizes) {
  for (size_t d = 0; d < indices.size() && d < sizes.size(); ++d) {
    if (indices[d] >= 0 && indices[d] < sizes[d]) continue;
    throw Error(errors::OutOfRange(file, ":", line, ": the index [", StrJoin(indices, ","),
                                   "] is outside the shape [", StrJoin(sizes, ","), "]"));
  }
}

// The first index of an element access. The constructor's default arguments are evaluated at the
// implicit conversion, so they record the file and line of the access.
struct CheckedIndex {
  template <typename Number, typename = decltype(static_cast<int64_t>(std::declval<Number>()))>
  CheckedIndex(Number number, const char* at_file = __builtin_FILE(),
               int at_line = __builtin_LINE())
      : value(static_cast<int64_t>(number)), file(at_file), line(at_line) {}

  template <typename... Others>
  void CheckElement(Span<int64_t> sizes, Others... others) const {
    CheckIndices(file, line, {value, static_cast<int64_t>(others)...}, sizes);
  }

  int64_t value;
  const char* file;
  int line;
};

}  // namespace opforge::detail

#endif
#endif  // OPFORGE_BASE_CHECKED_INDEX_H_
