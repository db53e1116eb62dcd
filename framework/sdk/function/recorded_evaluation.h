// Assignments and reductions in reverse mode. Each records one step on the tape.

#ifndef OPFORGE_SDK_FUNCTION_RECORDED_EVALUATION_H_
#define OPFORGE_SDK_FUNCTION_RECORDED_EVALUATION_H_

#include <cstdint>

#include "opforge/sdk/function/evaluation.h"
#include "opforge/sdk/function/recorded_output.h"
#include "opforge/sdk/function/recorded_terms.h"
#include "opforge/sdk/function/tape.h"

namespace opforge::function_detail {

// A step copies its term before it loops, so that the compiler knows that no store changes the
// term.
template <typename V>
struct Evaluator<Recorded<V>> {
  using T = Recorded<V>;
  using Terms = RecordedTerms<V>;

  template <bool kAdds, typename Term>
  static void Store(const Elements<T>& to, int64_t count, const Term& term) {
    Tape<V>* const tape = to.output->tape();
    const auto* const frozen = tape->Keep(Terms::Freeze(term, count, tape));
    const auto write = [=](V* values) { Write<kAdds, V>(values, count, *frozen); };
    const auto reverse = [=](const V* adjoints) {
      const auto copy = *frozen;
      Terms::Reverse(copy, 0, count, [=](int64_t i) OPFORGE_INLINE_LAMBDA { return adjoints[i]; });
    };
    to.output->template Store<kAdds>(to.begin, count, write, reverse);
  }

  // An output of integers or bools has no adjoints.
  template <bool kAdds, typename E, typename Term>
  static void Store(const Elements<E>& to, int64_t count, const Term& term) {
    Tape<V> spare;
    Write<kAdds, E>(to.data, count, Terms::Freeze(term, count, TapeOr(&spare, term)));
  }

  template <typename Term>
  static T Sum(int64_t count, const Term& term) {
    Tape<V> spare;
    Tape<V>* const tape = TapeOr(&spare, term);
    const auto frozen = Terms::Freeze(term, count, tape);
    const V total = Total<V>(count, Reader<V>(frozen));
    if (tape == &spare) return {total, 0, nullptr, nullptr};
    return Result(total, tape, [=](V adjoint) { Spread(frozen, 0, count, adjoint); });
  }

  template <typename Term>
  static T Max(int64_t count, const Term& term) {
    Tape<V> spare;
    Tape<V>* const tape = TapeOr(&spare, term);
    const auto frozen = Terms::Freeze(term, count, tape);
    const V largest = Largest<V>(count, Reader<V>(frozen));
    if (tape == &spare || count == 0) return {largest, 0, nullptr, nullptr};
    return Result(largest, tape, [=](V adjoint) {
      int64_t first = 0;
      while (first + 1 < count && static_cast<V>(frozen.At(first)) < largest) ++first;
      Spread(frozen, first, first + 1, adjoint);
    });
  }

 private:
  // A term has no tape if it is made of integers and of numbers whose gradients are not wanted.
  template <typename Term>
  static Tape<V>* TapeOr(Tape<V>* spare, const Term& term) {
    Tape<V>* const tape = Terms::TapeOf(term);
    return tape != nullptr ? tape : spare;
  }

  // Returns the result of a reduction. `reverse(adjoint)` is called unless the adjoint is zero.
  template <typename Reverse>
  static T Result(V result, Tape<V>* tape, const Reverse& reverse) {
    V* const adjoint = tape->Keep(V(0));
    tape->Record([=] {
      if (!IsZero(*adjoint)) reverse(*adjoint);
    });
    return {result, 1, adjoint, tape};
  }

  template <typename Term>
  static void Spread(const Term copy, int64_t begin, int64_t end, V adjoint) {
    Terms::Reverse(copy, begin, end, [=](int64_t) OPFORGE_INLINE_LAMBDA { return adjoint; });
  }
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_RECORDED_EVALUATION_H_
