// sum, mean, max and dot, of views and of expressions over them. Each gives a T, or a double if its
// argument has only integers. The order of the additions depends on the number of elements alone.

#ifndef OPFORGE_SDK_FUNCTION_REDUCTIONS_H_
#define OPFORGE_SDK_FUNCTION_REDUCTIONS_H_

#include <cstdint>
#include <type_traits>

#include "opforge/sdk/function/evaluation.h"
#include "opforge/sdk/function/expression.h"
#include "opforge/sdk/function/operators.h"

namespace opforge::function_detail {

using math::dot, math::sum;

template <typename Term>
using Reduced = std::conditional_t<std::is_void_v<typename Term::T>, double, typename Term::T>;

// Returns the sum of the elements, which is 0 if there are none.
template <typename Term, int kRank>
OPFORGE_INLINE Reduced<Term> sum(const Expression<Term, kRank>& x) {
  return Evaluator<typename Term::T>::Sum(x.size(), x.term());
}

// Returns the sum of the elements, divided by their number.
template <typename Term, int kRank>
OPFORGE_INLINE Reduced<Term> mean(const Expression<Term, kRank>& x) {
  return sum(x) / x.size();
}

// Returns the largest element, or negative infinity if there is none. Of elements that tie, the
// first gets the gradient.
template <typename Term, int kRank>
OPFORGE_INLINE Reduced<Term> max(const Expression<Term, kRank>& x) {
  return Evaluator<typename Term::T>::Max(x.size(), x.term());
}

// Returns the sum of the products of the elements of two views with the same shape.
template <typename A, typename B, std::enable_if_t<kIsExpression<A> && kIsExpression<B>, int> = 0>
OPFORGE_INLINE auto dot(const A& a, const B& b) {
  return sum(a * b);
}

// The type that a lambda returns for an index, if that type is a T. IfLambda excludes views, which
// can also be called with an index.
template <typename Term, typename T = std::decay_t<std::invoke_result_t<Term&, int64_t>>>
using TFrom = std::enable_if_t<kIsT<T>, T>;

template <typename Term>
using IfLambda = std::enable_if_t<!kIsExpression<Term>, int>;

// Returns the sum or the largest of term(0) to term(count - 1), evaluated in that order.
template <typename Term, IfLambda<Term> = 0>
OPFORGE_INLINE TFrom<Term> sum(int64_t count, Term term) {
  return Total<TFrom<Term>>(count, term);
}

template <typename Term, IfLambda<Term> = 0>
OPFORGE_INLINE TFrom<Term> max(int64_t count, Term term) {
  return Largest<TFrom<Term>>(count, term);
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_REDUCTIONS_H_
