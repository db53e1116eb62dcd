// Reverse mode through the terms of an expression.
//
// A whole expression is one step of the tape. In the backward pass, each leaf whose gradient is
// wanted gets its own loop, which vectorises as the forward loop does.

#ifndef OPFORGE_SDK_FUNCTION_RECORDED_TERMS_H_
#define OPFORGE_SDK_FUNCTION_RECORDED_TERMS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "opforge/sdk/function/evaluation.h"
#include "opforge/sdk/function/recorded_output.h"
#include "opforge/sdk/function/tape.h"

namespace opforge::function_detail {

// The term for a function such as exp, whose values and slopes were computed once and kept.
template <typename V, typename Operand>
struct Tabulated {
  using T = Recorded<V>;

  OPFORGE_INLINE V At(int64_t i) const { return values[i]; }

  Operand operand;
  const V* values;
  const V* slopes;
};

// Each function has an overload for each kind of term. They are members, so that they can call each
// other in any order.
template <typename V>
struct RecordedTerms {
  using T = Recorded<V>;
  template <size_t... k>
  using Indices = std::index_sequence<k...>;

  // Returns the tape of the first leaf that has one, or null.

  template <typename Term>
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const Term&) {
    return nullptr;
  }
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const Uniform<T>& x) { return x.number.tape; }
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const Elements<const T>& x) { return x.tape; }
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const Elements<T>& x) { return x.output->tape(); }
  template <typename Rule, typename... Operands>
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const Operation<Rule, Operands...>& x) {
    return TapeOf(x.operands);
  }
  template <size_t... k, typename... Operands>
  OPFORGE_HOST_INLINE static Tape<V>* TapeOf(const IndexedPack<Indices<k...>, Operands...>& x) {
    Tape<V>* tape = nullptr;
    ((tape = tape != nullptr ? tape : TapeOf(Get<k>(x))), ...);
    return tape;
  }

  // Returns a term with the same `count` elements that can be read at any later time, and cheaply.

  template <typename Term>
  OPFORGE_HOST_INLINE static Term Freeze(const Term& x, int64_t /*count*/, Tape<V>* /*tape*/) {
    return x;
  }
  template <typename E, std::enable_if_t<!std::is_const_v<E>, int> = 0>
  OPFORGE_HOST_INLINE static Elements<const E> Freeze(const Elements<E>& x, int64_t count,
                                                      [[maybe_unused]] Tape<V>* tape) {
    if constexpr (kIsT<E>) {
      return x.output->Read(x.begin, count);
    } else {
      return {tape->CopyOf(x.data, count)};
    }
  }
  template <typename Rule, typename... Operands>
  OPFORGE_HOST_INLINE static auto Freeze(const Operation<Rule, Operands...>& x, int64_t count,
                                         Tape<V>* tape) {
    if constexpr (std::is_base_of_v<rules::Function, Rule> && (kIsT<typename Operands::T> && ...)) {
      return Tabulate<Rule>(Freeze(Get<0>(x.operands), count, tape), count, tape);
    } else {
      return FreezeEach<Rule>(x.operands, count, tape);
    }
  }
  template <typename Rule, size_t... k, typename... Operands>
  OPFORGE_HOST_INLINE static auto FreezeEach(const IndexedPack<Indices<k...>, Operands...>& x,
                                             int64_t count, Tape<V>* tape) {
    using Frozen = Operation<Rule, decltype(Freeze(Get<k>(x), count, tape))...>;
    return Frozen{{{Freeze(Get<k>(x), count, tape)}...}};
  }
  template <typename Rule, typename Operand>
  static Tabulated<V, Operand> Tabulate(const Operand operand, int64_t count, Tape<V>* tape) {
    V* const values = tape->template Array<V>(count);
    V* const slopes = tape->template Array<V>(count);
    OPFORGE_INDEPENDENT_TURNS
    for (int64_t i = 0; i < count; ++i) {
      const auto x = static_cast<V>(operand.At(i));
      const V y = Rule::Value(x);
      values[i] = y;
      slopes[i] = Rule::Slope(y, x);
    }
    return {operand, values, slopes};
  }

  // Passes `adjoint(i)`, the adjoint of element i of a frozen term, on to the term's leaves, for
  // each i in [begin, end).

  template <typename Term, typename Adjoint>
  OPFORGE_HOST_INLINE static void Reverse(const Term&, int64_t, int64_t, Adjoint) {}
  template <typename Adjoint>
  OPFORGE_HOST_INLINE static void Reverse(const Uniform<T>& x, int64_t begin, int64_t end,
                                          Adjoint adjoint) {
    if (x.number.adjoint == nullptr) return;
    const auto share = [&](int64_t i) OPFORGE_INLINE_LAMBDA { return adjoint(begin + i); };
    x.number.Receive(Total<V>(end - begin, share));
  }
  template <typename Adjoint>
  OPFORGE_HOST_INLINE static void Reverse(const Elements<const T>& x, int64_t begin, int64_t end,
                                          Adjoint adjoint) {
    if (x.adjoints == nullptr) return;
    OPFORGE_INDEPENDENT_TURNS
    for (int64_t i = begin; i < end; ++i) x.adjoints[i] += adjoint(i);
  }
  template <typename Operand, typename Adjoint>
  OPFORGE_HOST_INLINE static void Reverse(const Tabulated<V, Operand>& x, int64_t begin,
                                          int64_t end, Adjoint adjoint) {
    Reverse(x.operand, begin, end,
            [&](int64_t i) OPFORGE_INLINE_LAMBDA { return Scale(adjoint(i), x.slopes[i]); });
  }
  template <typename Rule, typename... Operands, typename Adjoint>
  OPFORGE_HOST_INLINE static void Reverse(const Operation<Rule, Operands...>& x,
                                          [[maybe_unused]] int64_t begin,
                                          [[maybe_unused]] int64_t end,
                                          [[maybe_unused]] Adjoint adjoint) {
    if constexpr (!std::is_base_of_v<rules::Test, Rule>) {
      ReverseEach(x, begin, end, adjoint, std::index_sequence_for<Operands...>());
    }
  }
  template <typename Term, typename Adjoint, size_t... k>
  OPFORGE_HOST_INLINE static void ReverseEach(const Term& x, int64_t begin, int64_t end,
                                              Adjoint adjoint, Indices<k...> all) {
    (Reverse(Get<k>(x.operands), begin, end, OperandAdjoint<k>(x, adjoint, all)), ...);
  }
  template <int kOperand, typename Rule, typename... Operands, typename Adjoint, size_t... k>
  OPFORGE_HOST_INLINE static auto OperandAdjoint(const Operation<Rule, Operands...>& x,
                                                 const Adjoint& adjoint, Indices<k...>) {
    return [&](int64_t i) OPFORGE_INLINE_LAMBDA {
      return Rule::template Chain<kOperand>(adjoint(i), static_cast<V>(x.At(i)),
                                            static_cast<V>(Get<k>(x.operands).At(i))...);
    };
  }
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_RECORDED_TERMS_H_
