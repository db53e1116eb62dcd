// The hash containers of gtl and Abseil, over the standard library's.

#ifndef OPFORGE_COMPAT_HASH_TABLE_H_
#define OPFORGE_COMPAT_HASH_TABLE_H_

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "opforge/compat/hash.h"

namespace opforge::compat {

template <typename T, typename = void>
inline constexpr bool kIsTuple = false;
template <typename T>
inline constexpr bool kIsTuple<T, std::void_t<decltype(std::tuple_size<T>::value)>> = true;

// Hashes what std::hash does, and also pairs, tuples and sequences.
template <typename T>
struct Hash {
  size_t operator()(const T& value) const {
    size_t hash = 0;
    [[maybe_unused]] const auto add = [&](const auto& part) {
      hash = tensorflow::Hash64Combine(hash, Hash<std::decay_t<decltype(part)>>()(part));
    };
    if constexpr (std::is_default_constructible_v<std::hash<T>>) {
      hash = std::hash<T>()(value);
    } else if constexpr (kIsTuple<T>) {
      std::apply([&](const auto&... parts) { (add(parts), ...); }, value);
    } else {
      for (const auto& part : value) add(part);
    }
    return hash;
  }
};

// Adds look-up by anything that a key can be made from, such as a string_view for a string.
template <typename Base>
class HashTable : public Base {
  using Key = typename Base::key_type;

 protected:
  static const Key& AsKey(const Key& key) { return key; }
  template <typename Other>
  static Key AsKey(const Other& key) {
    return Key(key);
  }

 public:
  using Base::Base;

  template <typename K = Key>
  auto find(const K& key) {
    return Base::find(AsKey(key));
  }
  template <typename K = Key>
  auto find(const K& key) const {
    return Base::find(AsKey(key));
  }
  template <typename K = Key>
  size_t count(const K& key) const {
    return Base::count(AsKey(key));
  }
  template <typename K = Key>
  bool contains(const K& key) const {
    return count(key) != 0;
  }
};

template <typename Key, typename Value, typename Hasher = Hash<Key>,
          typename Equal = std::equal_to<Key>>
class HashMap : public HashTable<std::unordered_map<Key, Value, Hasher, Equal>> {
 public:
  using HashMap::HashTable::HashTable;

  template <typename K = Key>
  Value& operator[](const K& key) {
    return this->try_emplace(this->AsKey(key)).first->second;
  }
};

template <typename Key, typename Hasher = Hash<Key>, typename Equal = std::equal_to<Key>>
class HashSet : public HashTable<std::unordered_set<Key, Hasher, Equal>> {
 public:
  using HashSet::HashTable::HashTable;
};

}  // namespace opforge::compat

namespace tensorflow::gtl {

template <typename Key, typename Value, typename... Rest>
using FlatMap = ::opforge::compat::HashMap<Key, Value, Rest...>;
template <typename Key, typename... Rest>
using FlatSet = ::opforge::compat::HashSet<Key, Rest...>;

}  // namespace tensorflow::gtl

#endif  // OPFORGE_COMPAT_HASH_TABLE_H_
