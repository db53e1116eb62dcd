// In and Out: the parameters through which a function sees the dimensions after `...`.

#ifndef OPFORGE_SDK_FUNCTION_VIEW_H_
#define OPFORGE_SDK_FUNCTION_VIEW_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "opforge/sdk/function/evaluation.h"
#include "opforge/sdk/function/expression.h"
#include "opforge/sdk/function/failure.h"
#include "opforge/sdk/function/operators.h"

namespace opforge::function_detail {

// What In and Out share. A view owns nothing, is cheap to copy, and is valid until the function
// returns. An index that is out of range fails the call.
template <template <typename, int> class Kind, typename E, typename Leaf, int kRank>
class View : public Expression<Leaf, kRank> {
  static_assert(kRank > 0, "An argument with no dimensions is a T, or for an output a T&.");

 public:
  // `name` is the name of the op's argument, for error messages.
  OPFORGE_INLINE View(const Leaf& leaf, const Sizes<kRank>& sizes, const char* name)
      : Expression<Leaf, kRank>(leaf, sizes), name_(name) {}

  // Returns an element. It takes one index for each dimension.
  template <typename... Index>
  OPFORGE_INLINE decltype(std::declval<Leaf>().Element(0)) operator()(Index... index) const {
    static_assert(sizeof...(Index) == kRank, "A view takes one index for each of its dimensions.");
    int64_t offset = 0;
    int d = 0;
    ((offset = offset * this->sizes().of[d] + Checked(index, d), ++d), ...);
    return this->term().Element(offset);
  }

  // Returns a row: a view with one dimension fewer, or an element if this view has rank 1.
  template <typename Index>
  OPFORGE_INLINE decltype(auto) operator[](Index index) const {
    if constexpr (kRank == 1) {
      return (*this)(index);
    } else {
      Sizes<kRank - 1> rest;
      for (int d = 1; d < kRank; ++d) rest.of[d - 1] = this->sizes().of[d];
      return Kind<E, kRank - 1>(this->term().From(Checked(index, 0) * this->SizeFrom(1)), rest,
                                name_);
    }
  }

  // Returns the view of the indices [begin, end) of the first dimension.
  OPFORGE_INLINE Kind<E, kRank> slice(int64_t begin, int64_t end) const {
    Sizes<kRank> part = this->sizes();
    if (OPFORGE_UNLIKELY(begin < 0 || begin > end || end > part.of[0])) {
      Raise("the slice from ", begin, " to ", end, " is out of range for ", name_,
            ", in a dimension of size ", part.of[0]);
    }
    part.of[0] = end - begin;
    return {this->term().From(begin * this->SizeFrom(1)), part, name_};
  }

 private:
  template <typename Index>
  OPFORGE_INLINE int64_t Checked(Index given, int d) const {
    static_assert(std::is_integral_v<Index>,
                  "An index must be an integer, as in static_cast<int64>(floor(value(x))).");
    const int64_t index = static_cast<int64_t>(given), size = this->sizes().of[d];
    if (OPFORGE_UNLIKELY(static_cast<uint64_t>(index) >= static_cast<uint64_t>(size))) {
      Raise("the index ", index, " is out of range for ", name_, ", in a dimension of size ", size);
    }
    return index;
  }

  const char* name_;
};

// Assigns `x` to an Out, or adds it.
template <bool kAdds, typename E, int kRank, typename X>
OPFORGE_INLINE void Assign(const Expression<Elements<E>, kRank>& to, const X& x) {
  using Term = decltype(TermOf(x));
  static_assert(kIsT<E> || std::is_void_v<typename Term::T> || kIsTest<Term>,
                "Assigning T to integers would lose its gradient. Use value(x(i)) in a loop.");
  RequireSizes(to.sizes(), x);
  Evaluator<TAmong<E, typename Term::T>>::template Store<kAdds>(to.term(), to.size(), TermOf(x));
}

}  // namespace opforge::function_detail

namespace opforge {

// An input with kRank dimensions, whose elements are of the type T, an integer type or bool.
//
// - `size()` is the number of elements, and `dimension(d)` the size of one dimension.
// - `x(i, j)` is an element, and `x[i]` the view of one rank less.
// - `slice(begin, end)` is a part of the first dimension.
// - Arithmetic, comparisons and the functions of opforge::math apply to each element.
//
// An index that is out of range fails the call, as do views of different shapes in one expression.
template <typename E, int kRank>
class In : public function_detail::View<In, E, function_detail::Elements<const E>, kRank> {
 public:
  using In::View::View;
};

// An output with kRank dimensions, whose elements start as zeros. It supports everything that an In
// does, and `y(i, j)` is a reference to the element.
template <typename E, int kRank>
class Out : public function_detail::View<Out, E, function_detail::Elements<E>, kRank> {
 public:
  using Out::View::View;
  Out(const Out&) = default;

  // Sets each element from an expression of the same shape, or to one number. The expression may
  // read this view, but no other view that overlaps it.
  template <typename X>
  OPFORGE_INLINE const Out& operator=(const X& x) const {
    return function_detail::Assign<false>(*this, x), *this;
  }
  OPFORGE_INLINE const Out& operator=(const Out& x) const { return operator=<Out>(x); }

  // Adds to each element.
  template <typename X>
  OPFORGE_INLINE const Out& operator+=(const X& x) const {
    return function_detail::Assign<true>(*this, x), *this;
  }
  // Subtracts from each element.
  template <typename X>
  OPFORGE_INLINE const Out& operator-=(const X& x) const {
    return *this += -x;
  }
  // Multiplies each element.
  template <typename X>
  OPFORGE_INLINE const Out& operator*=(const X& x) const {
    return *this = *this * x;
  }
  // Divides each element.
  template <typename X>
  OPFORGE_INLINE const Out& operator/=(const X& x) const {
    return *this = *this / x;
  }
};

}  // namespace opforge

#endif  // OPFORGE_SDK_FUNCTION_VIEW_H_
