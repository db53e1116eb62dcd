// Pack: a tuple that works on a GPU, and that is much quicker to compile than std::tuple.

#ifndef OPFORGE_SDK_FUNCTION_PACK_H_
#define OPFORGE_SDK_FUNCTION_PACK_H_

#include <cstddef>
#include <utility>

#include "opforge/base/macros.h"

namespace opforge::function_detail {

template <size_t kIndex, typename X>
struct Slot {
  X item;
};

template <typename Indices, typename... X>
struct IndexedPack;

template <size_t... kIndex, typename... X>
struct IndexedPack<std::index_sequence<kIndex...>, X...> : Slot<kIndex, X>... {};

template <typename... X>
using Pack = IndexedPack<std::index_sequence_for<X...>, X...>;

template <size_t kIndex, typename X>
OPFORGE_INLINE X& Get(Slot<kIndex, X>& slot) {
  return slot.item;
}

template <size_t kIndex, typename X>
OPFORGE_INLINE const X& Get(const Slot<kIndex, X>& slot) {
  return slot.item;
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_PACK_H_
