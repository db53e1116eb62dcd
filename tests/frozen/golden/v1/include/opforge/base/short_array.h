// ShortArray: scratch space for a call's arguments that allocates nothing when they are few.

#ifndef OPFORGE_BASE_SHORT_ARRAY_H_
#define OPFORGE_BASE_SHORT_ARRAY_H_

#include <cstddef>
#include <memory>

namespace opforge::detail {

// Elements of a plain type are not initialised.
template <typename T>
class ShortArray {
 public:
  explicit ShortArray(size_t size) : heap_(size > kShort ? new T[size] : nullptr) {}

  T* data() { return heap_ != nullptr ? heap_.get() : stack_; }
  T& operator[](size_t i) { return data()[i]; }

 private:
  static constexpr size_t kShort = 8;

  std::unique_ptr<T[]> heap_;
  T stack_[kShort];
};

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_SHORT_ARRAY_H_
