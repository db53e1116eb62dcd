// The loops that evaluate a term: for an assignment, a sum and a maximum.

#ifndef OPFORGE_SDK_FUNCTION_EVALUATION_H_
#define OPFORGE_SDK_FUNCTION_EVALUATION_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "opforge/sdk/function/dual.h"
#include "opforge/sdk/function/expression.h"
#include "opforge/sdk/math/reductions.h"

namespace opforge::function_detail {

// All reductions share this code, so each adds only a simple loop to the compile time.
template <typename Real, typename Combine>
OPFORGE_HOST_DEVICE __attribute__((noinline)) Real FoldBlock(const Real* block, int64_t count) {
  return math::fold(block, count, Combine());
}

// Combines `result` with term(0) to term(count - 1), in the order that math::sum uses.
template <typename Combine, typename Real, typename Term>
OPFORGE_INLINE Real FoldAll(Real result, int64_t count, Term term) {
  constexpr int64_t kBlock = math_detail::kBlock;
  alignas(64) Real block[kBlock];
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    const int64_t size = math::min(count - begin, kBlock);
    for (int64_t i = 0; i < size; ++i) block[i] = term(begin + i);
    result = Combine()(result, FoldBlock<Real, Combine>(block, size));
  }
  return result;
}

// Returns the sum of term(0) to term(count - 1), which are of the type V.
template <typename V, typename Term>
OPFORGE_INLINE V Total(int64_t count, Term term) {
  V total = 0;
  if constexpr (kIsT<V>) {
    for (int64_t i = 0; i < count; ++i) total += term(i);
    return total;
  } else {
    return FoldAll<math_detail::Add>(total, count, term);
  }
}

// Returns a function from an index to the term's element there.
template <typename V, typename Term>
OPFORGE_INLINE auto Reader(const Term& term) {
  return [term](int64_t i) OPFORGE_INLINE_LAMBDA { return static_cast<V>(term.At(i)); };
}

// Returns the largest of term(0) to term(count - 1). In a tie, the first supplies the derivatives.
template <typename V, typename Term>
OPFORGE_INLINE V Largest(int64_t count, Term term) {
  V largest = -math_detail::kInfinity<float>;
  if constexpr (kIsT<V>) {
    for (int64_t i = 0; i < count; ++i) {
      const V next = term(i);
      if (i == 0 || next > largest || __builtin_isnan(value(next))) largest = next;
    }
    return largest;
  } else {
    return FoldAll<math_detail::Larger>(largest, count, term);
  }
}

// Assigns the term's `count` elements to `to`, or adds them if kAdds. V is the type of the sum. The
// term is passed by value, so that the compiler knows that no store changes it.
template <bool kAdds, typename V, typename E, typename Term>
OPFORGE_INLINE void Write(E* to, int64_t count, const Term term) {
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) {
    const auto element = static_cast<V>(term.At(i));
    if constexpr (kAdds) {
      to[i] += element;
    } else {
      to[i] = element;
    }
  }
}

// Returns whether a term reads the `count` elements at `to` at an offset, so that writing an
// element could change a later read.
template <typename Term, typename E>
OPFORGE_INLINE bool IsShifted(const Term& /*term*/, E* /*to*/, int64_t /*count*/) {
  return false;
}

template <typename E>
OPFORGE_INLINE bool IsShifted(const Elements<E>& term, E* to, int64_t count) {
  return term.data != to && term.data < to + count && to < term.data + count;
}

template <size_t... k, typename... Operands, typename E>
OPFORGE_INLINE bool IsAnyShifted(const IndexedPack<std::index_sequence<k...>, Operands...>& terms,
                                 E* to, int64_t count) {
  return (IsShifted(Get<k>(terms), to, count) || ...);
}

template <typename Rule, typename... Operands, typename E>
OPFORGE_INLINE bool IsShifted(const Operation<Rule, Operands...>& term, E* to, int64_t count) {
  return IsAnyShifted(term.operands, to, count);
}

// Evaluates the terms of a T, or of constants if T is void. Reverse mode has a specialisation.
template <typename T>
struct Evaluator {
  using V = WorkOf<T>;

  template <bool kAdds, typename E, typename Term>
  OPFORGE_INLINE static void Store(const Elements<E>& to, int64_t count, const Term& term) {
    if (OPFORGE_UNLIKELY(IsShifted(term, to.data, count))) {
      Raise("an assignment reads a part of its own target at other indices. Write it as a loop");
    }
    Write<kAdds, decltype(to.At(0))>(to.data, count, term);
  }

  template <typename Term>
  OPFORGE_INLINE static V Sum(int64_t count, const Term& term) {
    return Total<V>(count, Reader<V>(term));
  }

  template <typename Term>
  OPFORGE_INLINE static V Max(int64_t count, const Term& term) {
    return Largest<V>(count, Reader<V>(term));
  }
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_EVALUATION_H_
