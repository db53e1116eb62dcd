// Random: seeded choices that are the same with every compiler and standard library.

#ifndef OPFORGE_CHECKER_RANDOM_H_
#define OPFORGE_CHECKER_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

namespace opforge::check {

// The SplitMix64 generator.
class Random {
 public:
  // Each `stream` has a sequence of its own.
  explicit Random(uint64_t seed, std::string_view stream = "") : state_(seed) {
    for (const char c : stream) state_ = Next() + static_cast<unsigned char>(c);
  }

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  // `count` must be positive.
  int64_t Below(uint64_t count) { return static_cast<int64_t>(Next() % count); }
  int64_t Between(int64_t least, int64_t most) { return least + Below(most - least + 1); }
  bool Percent(int chance) { return Below(100) < chance; }

  // `items` must not be empty.
  template <typename Items>
  auto Pick(Items&& items) -> decltype(items[0]) {
    return items[Below(items.size())];
  }
  template <typename T>
  T Pick(std::initializer_list<T> items) {
    return items.begin()[Below(items.size())];
  }

  // Keeps at most `count` of the items, in a random order.
  template <typename T>
  std::vector<T> Sample(std::vector<T> items, size_t count) {
    for (size_t i = 0; i < count && i < items.size(); ++i)
      std::swap(items[i], items[i + Below(items.size() - i)]);
    if (count < items.size()) items.erase(items.begin() + count, items.end());
    return items;
  }

 private:
  uint64_t state_;
};

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_RANDOM_H_
