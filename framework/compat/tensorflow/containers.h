// The view and the small vector that TensorFlow's gtl and Abseil both offer.

#ifndef OPFORGE_COMPAT_CONTAINERS_H_
#define OPFORGE_COMPAT_CONTAINERS_H_

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

#include "opforge/base/exception.h"

namespace opforge::compat {

// Unlike opforge::Span, it may be written through, unless T is const.
template <typename T>
class Slice {
 public:
  using value_type = std::remove_const_t<T>;
  using size_type = size_t;
  using iterator = T*;
  using const_iterator = const T*;
  static constexpr size_t npos = ~size_t{0};

  constexpr Slice() = default;
  constexpr Slice(T* data, size_t size) : data_(data), size_(size) {}
  template <typename U = T, typename = std::enable_if_t<std::is_const_v<U>>>
  constexpr Slice(std::initializer_list<value_type> list) : Slice(list.begin(), list.size()) {}
  template <typename Container, typename = std::enable_if_t<std::is_convertible_v<
                                    decltype(std::data(std::declval<Container&>())), T*>>>
  constexpr Slice(Container&& container) : Slice(std::data(container), std::size(container)) {}

  constexpr T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr size_t length() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  constexpr auto rbegin() const { return std::make_reverse_iterator(end()); }
  constexpr auto rend() const { return std::make_reverse_iterator(begin()); }
  constexpr T& operator[](size_t i) const { return data_[i]; }
  constexpr T& front() const { return data_[0]; }
  constexpr T& back() const { return data_[size_ - 1]; }
  T& at(size_t i) const { return detail::CheckIndex("element", i, size_), data_[i]; }

  Slice subspan(size_t begin = 0, size_t count = npos) const {
    if (begin != size_) detail::CheckIndex("element", begin, size_);
    return {data_ + begin, std::min(count, size_ - begin)};
  }
  Slice first(size_t count) const { return subspan(0, count); }
  Slice last(size_t count) const { return subspan(size_ - count); }
  void remove_prefix(size_t count) { *this = subspan(count); }
  void remove_suffix(size_t count) { *this = first(size_ - count); }

  friend bool operator==(Slice a, Slice b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator!=(Slice a, Slice b) { return !(a == b); }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

// The inline capacity is ignored.
template <typename T, size_t kCapacity>
class InlinedVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
};

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_CONTAINERS_H_
