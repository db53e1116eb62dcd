// Sums, dot products and maxima of rows.
//
// A compiler may not reorder the additions of a plain loop, so such a loop does not vectorise.
// These functions use a fixed order that does vectorise. The order depends on the length of the row
// alone, so the same terms give the same bits on every run and every CPU.

#ifndef OPFORGE_SDK_MATH_REDUCTIONS_H_
#define OPFORGE_SDK_MATH_REDUCTIONS_H_

#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/sdk/math/functions.h"

// g++ would unroll a short loop before it tried to vectorise it.
#if defined(__clang__) || defined(__CUDACC__)
#define OPFORGE_KEEP_LOOP
#else
#define OPFORGE_KEEP_LOOP _Pragma("GCC unroll 1")
#endif

namespace opforge::math {

// Combines the `count` elements at `x` by an associative and commutative function of two values.
// `count` must be positive.
template <typename T, typename Combine>
OPFORGE_INLINE T fold(const T* x, int64_t count, Combine combine) {
  // There are enough independent results to hide the latency of an addition.
  constexpr int kLanes = 32;
  T result = x[0];
  int64_t done = 1;
  if (count >= kLanes) {
    T lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = x[i];
    for (done = kLanes; done + kLanes <= count; done += kLanes) {
      for (int i = 0; i < kLanes; ++i) lanes[i] = combine(lanes[i], x[done + i]);
    }
    OPFORGE_KEEP_LOOP
    for (int i = 0; i < 16; ++i) lanes[i] = combine(lanes[i], lanes[i + 16]);
    OPFORGE_KEEP_LOOP
    for (int i = 0; i < 8; ++i) lanes[i] = combine(lanes[i], lanes[i + 8]);
    OPFORGE_KEEP_LOOP
    for (int i = 0; i < 4; ++i) lanes[i] = combine(lanes[i], lanes[i + 4]);
    result = combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]));
  }
  for (; done < count; ++done) result = combine(result, x[done]);
  return result;
}

}  // namespace opforge::math

namespace opforge::math_detail {

template <typename Term>
using TermType = Computed<std::decay_t<std::invoke_result_t<Term&, int64_t>>>;
template <typename Row>
using RowType = Computed<std::decay_t<decltype(*std::declval<const Row&>().data())>>;

struct Add {
  template <typename T>
  OPFORGE_INLINE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Larger {
  template <typename T>
  OPFORGE_INLINE T operator()(T a, T b) const {
    return math::max(a, b);
  }
};

template <typename T>
inline constexpr T kLowest = std::numeric_limits<T>::has_infinity
                                 ? -std::numeric_limits<T>::infinity()
                                 : std::numeric_limits<T>::lowest();

// Terms are folded in blocks, which keeps them in the cache and the rounding errors small.
inline constexpr int64_t kBlock = 1024;

template <typename T, typename Term, typename Combine>
OPFORGE_INLINE T FoldTerms(T result, int64_t count, Term& term, Combine combine) {
  alignas(64) T terms[kBlock];
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    const int64_t size = math::min(count - begin, kBlock);
    for (int64_t i = 0; i < size; ++i) terms[i] = term(begin + i);
    result = combine(result, math::fold(terms, size, combine));
  }
  return result;
}

// Returns `row.data()`. A block of an Eigen matrix has strides, and fails the call if it has gaps.
template <typename Row>
OPFORGE_INLINE auto DenseData(const Row& row, int) -> decltype(row.innerStride(), row.data()) {
  if (row.size() > 1 &&
      (row.innerStride() != 1 || (row.outerSize() > 1 && row.outerStride() != row.innerSize()))) {
    throw Error(errors::InvalidArgument(
        "sum(), max() and dot() need elements that lie next to each other. For a row with strides, "
        "use sum(count, term) or max(count, term)"));
  }
  return row.data();
}

template <typename Row>
OPFORGE_INLINE auto DenseData(const Row& row, long) {
  return row.data();
}

template <typename T, typename Row, typename Combine>
OPFORGE_INLINE T FoldRow(T result, const Row& row, Combine combine) {
  const auto* x = DenseData(row, 0);
  const auto count = static_cast<int64_t>(row.size());
  if constexpr (std::is_same_v<decltype(x), const T*>) {
    for (int64_t begin = 0; begin < count; begin += kBlock) {
      result = combine(result, math::fold(x + begin, math::min(count - begin, kBlock), combine));
    }
    return result;
  } else {
    const auto element = [x](int64_t i) { return x[i]; };
    return FoldTerms(result, count, element, combine);
  }
}

}  // namespace opforge::math_detail

namespace opforge::math {

// Returns the sum of term(0) to term(count - 1), or 0 if there are none. Each term is computed
// once, in that order, so `term` may also store a value.
template <typename Term>
OPFORGE_INLINE math_detail::TermType<Term> sum(int64_t count, Term term) {
  return math_detail::FoldTerms(math_detail::TermType<Term>{0}, count, term, math_detail::Add());
}

// Returns the largest of the terms, which are computed as they are for sum(). With no terms, the
// result is -infinity, or the lowest value of an integer type.
template <typename Term>
OPFORGE_INLINE math_detail::TermType<Term> max(int64_t count, Term term) {
  return math_detail::FoldTerms(math_detail::kLowest<math_detail::TermType<Term>>, count, term,
                                math_detail::Larger());
}

// Returns the sum of the elements of a view, or of any other dense row with data() and size().
template <typename Row>
OPFORGE_INLINE math_detail::RowType<Row> sum(const Row& row) {
  return math_detail::FoldRow(math_detail::RowType<Row>{0}, row, math_detail::Add());
}

// Returns the largest element of a view, or of any other dense row with data() and size().
template <typename Row>
OPFORGE_INLINE math_detail::RowType<Row> max(const Row& row) {
  return math_detail::FoldRow(math_detail::kLowest<math_detail::RowType<Row>>, row,
                              math_detail::Larger());
}

// Returns the dot product of two dense rows. Rows of different sizes fail the kernel call.
template <typename A, typename B>
inline math_detail::Computed<math_detail::RowType<A>, math_detail::RowType<B>> dot(const A& a,
                                                                                   const B& b) {
  const auto count = static_cast<int64_t>(a.size());
  if (OPFORGE_UNLIKELY(count != static_cast<int64_t>(b.size()))) {
    throw Error(errors::InvalidArgument("dot() needs rows of the same size, but got ", count,
                                        " and ", b.size(), " elements"));
  }
  const auto* x = math_detail::DenseData(a, 0);
  const auto* y = math_detail::DenseData(b, 0);
  return math::sum(count, [x, y](int64_t i) { return x[i] * y[i]; });
}

}  // namespace opforge::math

#endif  // OPFORGE_SDK_MATH_REDUCTIONS_H_
