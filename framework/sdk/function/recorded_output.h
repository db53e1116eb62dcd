// The elements of In and Out in reverse mode.

#ifndef OPFORGE_SDK_FUNCTION_RECORDED_OUTPUT_H_
#define OPFORGE_SDK_FUNCTION_RECORDED_OUTPUT_H_

#include <cstdint>
#include <cstring>

#include "opforge/sdk/function/evaluation.h"
#include "opforge/sdk/function/tape.h"

namespace opforge::function_detail {

// The elements of an In: values that never change, and the addresses of their adjoints.
template <typename V>
struct Elements<const Recorded<V>> {
  using T = Recorded<V>;

  OPFORGE_INLINE V At(int64_t i) const { return values[i]; }
  T Element(int64_t i) const { return {values[i], 1, From(i).adjoints, tape}; }
  Elements From(int64_t i) const {
    return {values + i, adjoints == nullptr ? nullptr : adjoints + i, tape};
  }

  const V* values;
  V* adjoints;  // Null if no gradient is wanted.
  Tape<V>* tape;
};

// One output of one element of `...`. A gradient does not need an output's values unless the
// function reads them, so assignments are postponed until the first read.
//
// The output starts as arrays of values and adjoints, which suits whole expressions. Once the
// function indexes a single element, the output switches for good to an array of T, which is called
// its cells.
template <typename V>
class RecordedOutput {
 public:
  using T = Recorded<V>;

  RecordedOutput(Tape<V>* tape, int64_t size) : tape_(tape), size_(size) {}

  Tape<V>* tape() const { return tape_; }

  // Assigns or adds to the elements [begin, begin + count). `write(to)` updates their values, and
  // `reverse(adjoints)` propagates their adjoints. Both functions are stored and called later.
  template <bool kAdds, typename Write, typename Reverse>
  void Store(int64_t begin, int64_t count, const Write& write, const Reverse& reverse) {
    RecordedOutput* const to = cells_ == nullptr ? this : tape_->Keep(RecordedOutput(tape_, count));
    const int64_t offset = to == this ? begin : 0;
    const auto run = [](const void* kept, V* at) { (*static_cast<const Write*>(kept))(at); };
    const bool hides_earlier = to->Postpone(run, tape_->Keep(write), offset, count) && !kAdds;
    tape_->Record([=] {
      reverse(to->adjoints_ + offset);
      if (hides_earlier) to->Forget(offset, count);
    });
    if (to != this) StoreCells(begin, to, kAdds);
  }

  // Returns a copy of some elements, which later assignments do not change.
  __attribute__((noinline)) Elements<const T> Read(int64_t begin, int64_t count) {
    V* values = nullptr;
    V* const adjoints = tape_->template Zeros<V>(count);
    if (cells_ == nullptr) {
      values = tape_->CopyOf(Values() + begin, count);
      V* const to = OwnAdjoints() + begin;
      tape_->Record([=] { Write<true, V>(to, count, Elements<const T>{adjoints, {}, {}}); });
    } else {
      const T* const cells = tape_->CopyOf(cells_ + begin, count);
      values = tape_->template Array<V>(count);
      for (int64_t i = 0; i < count; ++i) values[i] = cells[i].primal;
      tape_->Record([=] {
        for (int64_t i = 0; i < count; ++i) cells[i].Receive(adjoints[i]);
      });
    }
    return {values, adjoints, tape_};
  }

  T* Cells() { return OPFORGE_UNLIKELY(cells_ == nullptr) ? MakeCells() : cells_; }

  // Seeds the backward pass with the output's gradient, which must stay valid during that pass.
  __attribute__((noinline)) void Seed(const V* gradient) {
    if (cells_ != nullptr) {
      for (int64_t i = 0; i < size_; ++i) cells_[i].Receive(gradient[i]);
    } else if (adjoints_ == nullptr && !is_overwritten_) {
      adjoints_ = const_cast<V*>(gradient);  // No step will write to it.
    } else {
      Write<false, V>(OwnAdjoints(), size_, Elements<const T>{gradient, {}, {}});
    }
  }

 private:
  // An assignment whose values are not computed yet.
  struct Postponed {
    void (*write)(const void* state, V* to);
    const void* state;
    int64_t begin;
    Postponed* next;
  };

  // Queues an assignment. Returns whether any of its elements may have been assigned before.
  __attribute__((noinline)) bool Postpone(void (*write)(const void*, V*), const void* state,
                                          int64_t begin, int64_t count) {
    Postponed* const added = tape_->Keep(Postponed{write, state, begin, nullptr});
    (first_ == nullptr ? first_ : last_->next) = added;
    last_ = added;
    const bool overlaps = begin < stored_end_;
    stored_end_ = math::max(stored_end_, begin + count);
    is_overwritten_ |= overlaps;
    return overlaps;
  }

  __attribute__((noinline)) const V* Values() {
    if (values_ == nullptr) values_ = tape_->template Zeros<V>(size_);
    for (; first_ != nullptr; first_ = first_->next) {
      first_->write(first_->state, values_ + first_->begin);
    }
    return values_;
  }

  V* OwnAdjoints() {
    if (adjoints_ == nullptr) adjoints_ = tape_->template Zeros<V>(size_);
    return adjoints_;
  }

  void Forget(int64_t begin, int64_t count) {
    std::memset(static_cast<void*>(adjoints_ + begin), 0, count * sizeof(V));
  }

  OPFORGE_COLD T* MakeCells() {
    cells_ = tape_->template Zeros<T>(size_);
    if (last_ == nullptr) return cells_;
    const Elements<const T> stored = {Values(), OwnAdjoints(), tape_};
    for (int64_t i = 0; i < stored_end_; ++i) cells_[i] = stored.Element(i);
    return cells_;
  }

  OPFORGE_COLD void StoreCells(int64_t begin, RecordedOutput* from, bool adds) {
    const T* const stored = from->Cells();
    for (int64_t i = 0; i < from->size_; ++i) {
      cells_[begin + i] = adds ? cells_[begin + i] + stored[i] : stored[i];
    }
  }

  Tape<V>* tape_;
  int64_t size_;
  V* values_ = nullptr;
  V* adjoints_ = nullptr;
  T* cells_ = nullptr;
  Postponed* first_ = nullptr;
  Postponed* last_ = nullptr;
  int64_t stored_end_ = 0;
  bool is_overwritten_ = false;
};

template <typename V>
struct Elements<Recorded<V>> {
  using T = Recorded<V>;

  T& Element(int64_t i) const { return output->Cells()[begin + i]; }
  Elements From(int64_t i) const { return {output, begin + i}; }

  RecordedOutput<V>* output;
  int64_t begin;
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_RECORDED_OUTPUT_H_
