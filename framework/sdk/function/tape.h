// Tape and Recorded, for reverse mode. Tape records the operations for one element of `...`, and
// Recorded is the T that writes to the tape.
//
// The adjoint of a number is the derivative of the final result with respect to that number. The
// backward pass accumulates each adjoint at its own address. An input's adjoint is its gradient.

#ifndef OPFORGE_SDK_FUNCTION_TAPE_H_
#define OPFORGE_SDK_FUNCTION_TAPE_H_

#include <cstdint>

#include "opforge/sdk/function/arena.h"
#include "opforge/sdk/function/dual.h"
#include "opforge/sdk/function/inlining.h"
#include "opforge/sdk/function/number.h"

namespace opforge::function_detail {

// Returns a * b, or zero if either is zero, whatever the other is. Unlike Scale it uses a branch,
// which is faster in scalar code.
template <typename V>
OPFORGE_HOST_INLINE V Product(const V& a, const V& b) {
  if constexpr (kIsT<V>) {
    return IsZero(a) || IsZero(b) ? V(0) : Scale(a, b);
  } else {
    if (__builtin_constant_p(a == 1) && a == 1) return b;
    if (__builtin_constant_p(b == 1) && b == 1) return a;
    const V product = a * b;
    return OPFORGE_UNLIKELY(__builtin_isnan(product)) && (a == 0 || b == 0) ? 0 : product;
  }
}

// V is a float or a double, or for higher derivatives a Jet.
template <typename V>
class Tape : public Arena {
 public:
  // Records a number that depends on two others, with its partial derivative with respect to each.
  // Returns the address of its adjoint.
  OPFORGE_HOST_INLINE V* Join(V* a, V by_a, V* b, V by_b) {
    if (OPFORGE_UNLIKELY(next_ == limit_)) AddEntries();
    return &(new (next_++) Entry{a, b, by_a, by_b, V(0)})->adjoint;
  }

  // Records an operation on whole views. The backward pass calls `reverse()` when it gets there.
  template <typename Reverse>
  void Record(const Reverse& reverse) {
    AddStep([](const void* kept) { (*static_cast<const Reverse*>(kept))(); }, Keep(reverse));
  }

  // Runs the backward pass, which propagates the adjoints through the whole tape.
  __attribute__((noinline)) void Reverse() {
    AddStep(nullptr, nullptr);
    for (const Step* step = last_; step != nullptr; step = step->previous) {
      if (step->reverse != nullptr) step->reverse(step->state);
      for (const Entry* entry = step->end; entry != step->begin;) {
        const V adjoint = (--entry)->adjoint;
        *entry->a += Product(entry->by_a, adjoint);
        *entry->b += Product(entry->by_b, adjoint);
      }
    }
  }

  void Clear() {
    Arena::Clear();
    last_ = nullptr;
    begin_ = next_ = limit_ = nullptr;
  }

 private:
  struct Entry {
    V* a;
    V* b;
    V by_a;
    V by_b;
    V adjoint;
  };

  // A run of scalar entries, followed by at most one operation on views.
  struct Step {
    const Step* previous;
    const Entry* begin;
    const Entry* end;
    void (*reverse)(const void* state);
    const void* state;
  };

  __attribute__((noinline)) void AddStep(void (*reverse)(const void*), const void* state) {
    last_ = Keep(Step{last_, begin_, next_, reverse, state});
    begin_ = next_;
  }

  __attribute__((noinline)) void AddEntries() {
    constexpr int64_t kEntries = 128;
    AddStep(nullptr, nullptr);
    begin_ = next_ = Array<Entry>(kEntries);
    limit_ = next_ + kEntries;
  }

  const Step* last_ = nullptr;
  Entry* begin_ = nullptr;  // The first entry that belongs to no step yet.
  Entry* next_ = nullptr;
  Entry* limit_ = nullptr;
};

// A number whose derivative with respect to a source number is `slope`. `adjoint` points at the
// source's adjoint. A chain of operations on one varying number only updates the slope, so the tape
// grows only when an operation combines two varying numbers.
template <typename V>
struct Recorded : Number<Recorded<V>> {
  using Primal = V;

  Recorded() = default;
  template <typename X, IfConstant<X> = 0>
  OPFORGE_INLINE Recorded(X constant) : primal(static_cast<V>(constant)) {}
  OPFORGE_HOST_INLINE Recorded(V number, V by_source, V* source, Tape<V>* owner)
      : tape(owner), adjoint(source), primal(number), slope(by_source) {}

  // The operations on jets are not inlined, which saves much compile time.
  template <typename Rule, typename... X>
  OPFORGE_HOST_INLINE static Recorded Apply(const X&... x) {
    if constexpr (kIsT<V>) {
      return PropagateInCall<Rule>(x...);
    } else {
      return Propagate<Rule>(x...);
    }
  }

  template <typename Rule, typename... X>
  __attribute__((noinline)) static Recorded PropagateInCall(const X&... x) {
    return Propagate<Rule>(x...);
  }

  template <typename Rule>
  OPFORGE_HOST_INLINE static Recorded Propagate(const Recorded& x) {
    const V y = Rule::Value(x.primal);
    if (x.adjoint == nullptr) return {y, 0, nullptr, nullptr};
    return {y, Product(x.slope, Rule::template Chain<0>(V(1), y, x.primal)), x.adjoint, x.tape};
  }

  template <typename Rule>
  OPFORGE_HOST_INLINE static Recorded Propagate(const Recorded& a, const Recorded& b) {
    const V y = Rule::Value(a.primal, b.primal);
    V by_a = 0, by_b = 0;
    if (a.adjoint != nullptr)
      by_a = Product(a.slope, Rule::template Chain<0>(V(1), y, a.primal, b.primal));
    if (b.adjoint == nullptr) return {y, by_a, a.adjoint, a.tape};
    by_b = Product(b.slope, Rule::template Chain<1>(V(1), y, a.primal, b.primal));
    if (a.adjoint == nullptr) return {y, by_b, b.adjoint, b.tape};
    return {y, 1, a.tape->Join(a.adjoint, by_a, b.adjoint, by_b), a.tape};
  }

  static Recorded Select(bool condition, const Recorded& a, const Recorded& b) {
    return condition ? a : b;
  }

  // Adds to this number's adjoint, in the backward pass.
  void Receive(V share) const {
    if (adjoint != nullptr) *adjoint += Product(slope, share);
  }

  // A pointer must come first. Otherwise g++ 12 emits wrong code: it loses track of the pointers in
  // a struct that starts with a number, when the struct is copied out of a larger struct in which a
  // number precedes it.
  Tape<V>* tape = nullptr;
  V* adjoint = nullptr;  // Null if no gradient that is wanted flows through this number.
  V primal = 0;
  V slope = 0;
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_TAPE_H_
