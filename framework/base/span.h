// Borrowed views of arrays and of text.

#ifndef OPFORGE_BASE_SPAN_H_
#define OPFORGE_BASE_SPAN_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "opforge/plugin_abi.h"

namespace opforge {

// A read-only view of an array that someone else owns. A span made from a braced list is valid only
// until the end of the full expression, so use that form for arguments only.
template <typename T>
class Span {
 public:
  using value_type = T;

  constexpr Span() = default;
  // Views `size` elements at `data`, a braced list, or a contiguous container such as a vector.
  constexpr Span(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr Span(std::initializer_list<T> list) : Span(list.begin(), list.size()) {}
  template <typename Container, typename = std::enable_if_t<std::is_convertible_v<
                                    decltype(std::declval<const Container&>().data()), const T*>>>
  constexpr Span(const Container& container) : Span(container.data(), container.size()) {}

  // Returns the address of the first element, which may be null if there is none.
  constexpr const T* data() const { return data_; }
  // Returns the number of elements.
  constexpr size_t size() const { return size_; }
  // Returns whether there are no elements.
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  // Returns element `i`. The index is not checked.
  constexpr const T& operator[](size_t i) const { return data_[i]; }
  // Returns the last element. The span must not be empty.
  constexpr const T& back() const { return data_[size_ - 1]; }

  // Two spans are equal if their elements are, wherever those are stored.
  friend bool operator==(Span a, Span b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }
  friend bool operator!=(Span a, Span b) { return !(a == b); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

namespace detail {

constexpr OF_String ToAbi(std::string_view text) { return {text.data(), text.size()}; }
constexpr std::string_view View(OF_String text) { return {text.data, text.size}; }

}  // namespace detail
}  // namespace opforge

#endif  // OPFORGE_BASE_SPAN_H_
