// The containers of c10, over those of the standard library.

#ifndef OPFORGE_COMPAT_TORCH_CONTAINERS_H_
#define OPFORGE_COMPAT_TORCH_CONTAINERS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// Everything is declared in `at`, and is found through each of the three namespaces.
namespace at {}
namespace c10 {
using namespace ::at;
}
namespace torch {
using namespace ::at;
}

namespace opforge::aten {
[[noreturn]] void FailIndex(int64_t index, int64_t size);
}

namespace at {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;

// A borrowed array. One value converts to an array of one element.
template <typename T>
class ArrayRef {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& one) : ArrayRef(&one, 1) {}
  template <typename Size, typename = std::enable_if_t<std::is_integral_v<Size>>>
  constexpr ArrayRef(const T* data, Size size) : data_(data), size_(size) {}
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, T>>>
  constexpr ArrayRef(const U* begin, const U* end) : ArrayRef(begin, end - begin) {}
  constexpr ArrayRef(const std::initializer_list<T>& list) : ArrayRef(list.begin(), list.size()) {}
  ArrayRef(const std::vector<T>& list) : ArrayRef(list.data(), list.size()) {}
  template <size_t kSize>
  constexpr ArrayRef(const std::array<T, kSize>& list) : ArrayRef(list.data(), kSize) {}
  template <size_t kSize>
  constexpr ArrayRef(const T (&list)[kSize]) : ArrayRef(&list[0], kSize) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  constexpr const T& operator[](size_t i) const { return data_[i]; }
  const T& at(size_t i) const {
    if (i >= size_) opforge::aten::FailIndex(i, size_);
    return data_[i];
  }
  const T& front() const { return at(0); }
  const T& back() const { return at(size_ - 1); }
  ArrayRef slice(size_t start, size_t count) const {
    if (start > size_ || count > size_ - start) opforge::aten::FailIndex(start + count, size_);
    return ArrayRef(data_ + start, count);
  }
  ArrayRef slice(size_t start) const { return slice(start, size_ - start); }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

  bool equals(ArrayRef other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  friend bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend bool operator!=(ArrayRef a, ArrayRef b) { return !a.equals(b); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

template <typename T>
class OptionalArrayRef : public optional<ArrayRef<T>> {
 public:
  using optional<ArrayRef<T>>::optional;
  OptionalArrayRef(const std::initializer_list<T>& list)
      : optional<ArrayRef<T>>(ArrayRef<T>(list)) {}
};

using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using SymIntArrayRef = IntArrayRef;
using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

template <typename T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (size_t i = 0; i < list.size(); ++i) out << (i == 0 ? "" : ", ") << list[i];
  return out << ']';
}

template <typename T, unsigned kInlineSize = 0>
using SmallVector = std::vector<T>;
using DimVector = std::vector<int64_t>;

template <typename T>
class List : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  List(std::vector<T> items) : std::vector<T>(std::move(items)) {}

  T get(size_t i) const { return this->at(i); }
  void set(size_t i, T value) { this->at(i) = std::move(value); }
  std::vector<T> vec() const { return *this; }
};

// Keeps its entries in the order in which they were added.
template <typename Key, typename Value>
class Dict {
 public:
  struct Entry : std::pair<Key, Value> {
    const Key& key() const { return this->first; }
    const Value& value() const { return this->second; }
  };

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto find(const Key& key) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.first == key; });
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  Value at(const Key& key) const { return entries_.at(find(key) - begin()).second; }
  void insert(const Key& key, const Value& value) {
    if (!contains(key)) entries_.push_back({{key, value}});
  }
  void insert_or_assign(const Key& key, const Value& value) {
    insert(key, value);
    entries_[find(key) - begin()].second = value;
  }

 private:
  std::vector<Entry> entries_;
};

template <typename T>
struct integer_range {
  struct Iterator {
    T operator*() const { return value; }
    Iterator& operator++() { return ++value, *this; }
    bool operator!=(Iterator last) const { return value < last.value; }
    T value;
  };
  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  T first, last;
};

template <typename First, typename T>
integer_range<T> irange(First first, T last) {
  return {static_cast<T>(first), last};
}
template <typename T>
integer_range<T> irange(T last) {
  return {0, last};
}

template <typename Integers>
int64_t multiply_integers(const Integers& integers) {
  int64_t product = 1;
  for (const int64_t factor : integers) product *= factor;
  return product;
}

struct intrusive_ptr_target {
  virtual ~intrusive_ptr_target() = default;
};
using CustomClassHolder = intrusive_ptr_target;

template <typename T>
using intrusive_ptr = std::shared_ptr<T>;

template <typename T, typename... Args>
intrusive_ptr<T> make_intrusive(Args&&... args) {
  return std::make_shared<T>(std::forward<Args>(args)...);
}

// What `expect_contiguous` and its kin return.
template <typename T>
using MaybeOwned = optional<T>;

}  // namespace at

#endif  // OPFORGE_COMPAT_TORCH_CONTAINERS_H_
