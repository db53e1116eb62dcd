// The parts of Abseil that the standard library has under another name.

#ifndef OPFORGE_COMPAT_ABSEIL_STD_H_
#define OPFORGE_COMPAT_ABSEIL_STD_H_

#include <algorithm>
#include <cctype>
#include <cstring>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "opforge/compat/abseil.h"
#include "opforge/compat/cleanup.h"

namespace absl {
inline namespace opforge_compat {

using ::opforge::compat::Cleanup;
using ::opforge::compat::MakeCleanup;
using std::get;
using std::get_if;
using std::holds_alternative;
using std::monostate;
using std::variant;
using std::visit;

template <typename... Parameters>
using btree_map = std::map<Parameters...>;
template <typename... Parameters>
using btree_set = std::set<Parameters...>;
template <typename T, size_t kCapacity = 0>
using FixedArray = InlinedVector<T, kCapacity>;
template <typename Signature>
using FunctionRef = std::function<Signature>;

// c_sort(items, ...) is std::sort(items.begin(), items.end(), ...), and so on.
#define OPFORGE_DEFINE_ALGORITHM(name)                                                 \
  template <typename Container, typename... Rest>                                      \
  decltype(auto) c_##name(Container&& items, Rest&&... rest) {                         \
    return std::name(std::begin(items), std::end(items), std::forward<Rest>(rest)...); \
  }
OPFORGE_DEFINE_ALGORITHM(accumulate)
OPFORGE_DEFINE_ALGORITHM(all_of)
OPFORGE_DEFINE_ALGORITHM(any_of)
OPFORGE_DEFINE_ALGORITHM(binary_search)
OPFORGE_DEFINE_ALGORITHM(copy)
OPFORGE_DEFINE_ALGORITHM(copy_if)
OPFORGE_DEFINE_ALGORITHM(count)
OPFORGE_DEFINE_ALGORITHM(count_if)
OPFORGE_DEFINE_ALGORITHM(fill)
OPFORGE_DEFINE_ALGORITHM(find)
OPFORGE_DEFINE_ALGORITHM(find_if)
OPFORGE_DEFINE_ALGORITHM(for_each)
OPFORGE_DEFINE_ALGORITHM(iota)
OPFORGE_DEFINE_ALGORITHM(is_sorted)
OPFORGE_DEFINE_ALGORITHM(lower_bound)
OPFORGE_DEFINE_ALGORITHM(max_element)
OPFORGE_DEFINE_ALGORITHM(min_element)
OPFORGE_DEFINE_ALGORITHM(none_of)
OPFORGE_DEFINE_ALGORITHM(partial_sum)
OPFORGE_DEFINE_ALGORITHM(reverse)
OPFORGE_DEFINE_ALGORITHM(sort)
OPFORGE_DEFINE_ALGORITHM(stable_sort)
OPFORGE_DEFINE_ALGORITHM(transform)
OPFORGE_DEFINE_ALGORITHM(upper_bound)
#undef OPFORGE_DEFINE_ALGORITHM

template <typename Container, typename T>
bool c_linear_search(const Container& items, const T& wanted) {
  return absl::c_find(items, wanted) != std::end(items);
}
template <typename A, typename B>
bool c_equal(const A& a, const B& b) {
  return std::equal(std::begin(a), std::end(a), std::begin(b), std::end(b));
}

// At each place, the longest of the texts that matches is replaced.
inline std::string StrReplaceAll(
    string_view text, std::initializer_list<std::pair<string_view, string_view>> replacements) {
  std::string result;
  while (!text.empty()) {
    std::pair<string_view, string_view> best = {"", text.substr(0, 1)};
    for (const auto& pair : replacements) {
      if (pair.first.size() > best.first.size() && StartsWith(text, pair.first)) best = pair;
    }
    result += best.second;
    text.remove_prefix(std::max<size_t>(best.first.size(), 1));
  }
  return result;
}

}  // namespace opforge_compat
}  // namespace absl

#endif  // OPFORGE_COMPAT_ABSEIL_STD_H_
