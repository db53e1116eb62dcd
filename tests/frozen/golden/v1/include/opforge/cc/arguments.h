// What the client's functions share for handing lists to the C API.

#ifndef OPFORGE_CC_ARGUMENTS_H_
#define OPFORGE_CC_ARGUMENTS_H_

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/span.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// A parameter that takes a braced list, which allocates nothing, or a vector of anything that
// converts to T.
template <typename T>
class ListOf : public Span<T> {
 public:
  ListOf() = default;
  ListOf(std::initializer_list<T> items) : Span<T>(items) {}
  ListOf(const std::vector<T>& items) : Span<T>(items) {}
  template <typename Item, std::enable_if_t<std::is_convertible_v<const Item&, T>, int> = 0>
  ListOf(const std::vector<Item>& items) : converted_(items.begin(), items.end()) {
    static_cast<Span<T>&>(*this) = converted_;
  }
  ListOf(const ListOf&) = delete;
  ListOf& operator=(const ListOf&) = delete;

 private:
  std::vector<T> converted_;
};

// Borrows from `attrs`.
inline std::vector<OF_Attr> ToAbi(const AttrList& attrs) {
  std::vector<OF_Attr> abi;
  abi.reserve(attrs.size());
  for (const auto& [name, value] : attrs) abi.push_back({ToAbi(name), value.abi()});
  return abi;
}

}  // namespace opforge::detail

#endif  // OPFORGE_CC_ARGUMENTS_H_
