// Expressions over whole views, such as `x * scale + bias`. An expression computes nothing until it
// is assigned or reduced, and then runs as a single loop.
//
// An expression is a shape and a tree of terms. A term has no shape: At(i) gives its element i in
// row-major order, and its member type T is the function's T, or void if the term has only
// constants.

#ifndef OPFORGE_SDK_FUNCTION_EXPRESSION_H_
#define OPFORGE_SDK_FUNCTION_EXPRESSION_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "opforge/sdk/function/failure.h"
#include "opforge/sdk/function/inlining.h"
#include "opforge/sdk/function/number.h"
#include "opforge/sdk/function/pack.h"
#include "opforge/sdk/function/rules.h"

// Promises g++ that no iteration of the next loop reads what another iteration writes. Clang needs
// no promise, because it checks for overlap cheaply.
#if defined(__clang__) || defined(__CUDACC__)
#define OPFORGE_INDEPENDENT_TURNS
#else
#define OPFORGE_INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

namespace opforge::function_detail {

// The term for one number, which every element shares.
template <typename X>
struct Uniform {
  using T = TAmong<X>;

  OPFORGE_INLINE auto At(int64_t /*i*/) const { return PrimalOf(number); }

  const void* unused;  // Every term starts with a pointer, for the reason that Recorded gives.
  X number;
};

// The term for the elements of a view. E is const for an input.
template <typename E>
struct Elements {
  using T = TAmong<std::remove_const_t<E>>;

  OPFORGE_INLINE auto At(int64_t i) const { return PrimalOf(data[i]); }
  OPFORGE_INLINE E& Element(int64_t i) const { return data[i]; }
  OPFORGE_INLINE Elements From(int64_t i) const { return {data + i}; }

  E* data;
};

// The type in which the terms of a T are computed. Terms with no T are computed in double.
template <typename T>
using WorkOf = typename std::conditional_t<std::is_void_v<T>, Plain<double>, T>::Primal;

// The term for a rule of rules.h.
template <typename Rule, typename... Operands>
struct Operation {
  using T = TAmong<typename Operands::T...>;

  OPFORGE_INLINE auto At(int64_t i) const { return At(i, std::index_sequence_for<Operands...>()); }
  template <size_t... k>
  OPFORGE_INLINE auto At(int64_t i, std::index_sequence<k...>) const {
    return Rule::Value(static_cast<WorkOf<T>>(Get<k>(operands).At(i))...);
  }

  Pack<Operands...> operands;
};

// Whether a term is a comparison, through which no derivative flows.
template <typename Term>
inline constexpr bool kIsTest = false;
template <typename Rule, typename... Operands>
inline constexpr bool kIsTest<Operation<Rule, Operands...>> = std::is_base_of_v<rules::Test, Rule>;

template <int kRank>
struct Sizes {
  int64_t of[kRank];
};

struct AnyExpression {};

template <typename X>
inline constexpr bool kIsExpression = std::is_base_of_v<AnyExpression, X>;

template <typename Term, int kDimensions>
class Expression : public AnyExpression {
 public:
  static constexpr int kRank = kDimensions;

  OPFORGE_INLINE Expression(const Term& term, const Sizes<kRank>& sizes)
      : term_(term), sizes_(sizes) {}

  // Returns the number of elements.
  OPFORGE_INLINE int64_t size() const { return SizeFrom(0); }
  // Returns the size of dimension d.
  OPFORGE_INLINE int64_t dimension(int d) const {
    if (d < 0 || d >= kRank) Raise("a view of rank ", int{kRank}, " has no dimension ", d);
    return sizes_.of[d];
  }

  OPFORGE_INLINE const Term& term() const { return term_; }
  OPFORGE_INLINE const Sizes<kRank>& sizes() const { return sizes_; }

 protected:
  OPFORGE_INLINE int64_t SizeFrom(int first) const {
    int64_t product = 1;
    for (int d = first; d < kRank; ++d) product *= sizes_.of[d];
    return product;
  }

 private:
  Term term_;
  Sizes<kRank> sizes_;
};

// Returns the term for an expression or a number.
template <typename X>
OPFORGE_INLINE auto TermOf(const X& x) {
  if constexpr (kIsExpression<X>) {
    return x.term();
  } else {
    return Uniform<X>{nullptr, x};
  }
}

// Fails the call unless `x` is a number or has these sizes.
template <int kRank, typename X>
OPFORGE_INLINE void RequireSizes([[maybe_unused]] const Sizes<kRank>& sizes,
                                 [[maybe_unused]] const X& x) {
  if constexpr (kIsExpression<X>) {
    static_assert(X::kRank == kRank,
                  "The views in an expression must have the same rank. Loop over the first "
                  "dimension of the larger one, and take its slices with [i].");
    for (int d = 0; d < kRank; ++d) {
      if (OPFORGE_UNLIKELY(x.sizes().of[d] != sizes.of[d])) {
        Raise("the views in an expression must have the same shape, but their dimension ", d,
              " has the sizes ", sizes.of[d], " and ", x.sizes().of[d]);
      }
    }
  }
}

template <typename First, typename... Rest>
OPFORGE_INLINE auto FirstSizes([[maybe_unused]] const First& first,
                               [[maybe_unused]] const Rest&... rest) {
  if constexpr (kIsExpression<First>) {
    return first.sizes();
  } else {
    return FirstSizes(rest...);
  }
}

// Returns the expression that applies a rule to operands, of which at least one is an expression.
template <typename Rule, typename... X>
OPFORGE_INLINE auto Combine(const X&... x) {
  const auto sizes = FirstSizes(x...);
  (RequireSizes(sizes, x), ...);
  using Term = Operation<Rule, decltype(TermOf(x))...>;
  return Expression<Term, sizeof(sizes) / sizeof(int64_t)>(Term{{{TermOf(x)}...}}, sizes);
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_EXPRESSION_H_
