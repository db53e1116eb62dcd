// The bodies of a function over views: a call for each element of `...`.

#ifndef OPFORGE_SDK_FUNCTION_VIEW_LOOPS_H_
#define OPFORGE_SDK_FUNCTION_VIEW_LOOPS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "opforge/base/exception.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/function/signature.h"

namespace opforge::function_detail {

template <typename X, typename Leaf>
OPFORGE_INLINE X MakeView(const Leaf& leaf, const OF_FunctionArgument& argument) {
  Sizes<X::kRank> sizes;
  for (int d = 0; d < X::kRank; ++d) sizes.of[d] = argument.dims[d];
  return X(leaf, sizes, argument.name);
}

// Accesses the arguments of one element when T is Plain, on the CPU or on a GPU.
class PlainAccess {
 public:
  OPFORGE_INLINE PlainAccess(const OF_FunctionArgument* arguments, int64_t element)
      : arguments_(arguments), element_(element) {}

  template <typename P>
  OPFORGE_INLINE bool Has() const {
    return arguments_[P::kIndex].is_given != 0;
  }

  template <typename P, typename X>
  OPFORGE_INLINE X Load() const {
    using E = typename P::Element;
    const OF_FunctionArgument& argument = arguments_[P::kIndex];
    if constexpr (P::kRank == 0) {
      if (P::kIsOptional && !Has<P>()) return E();
      return ReadConstant<E>(argument.values, element_ * argument.stride);
    } else {
      const Elements<std::conditional_t<P::kIsOutput, E, const E>> leaf = {Address<P>()};
      const X view = MakeView<X>(leaf, argument);
      if constexpr (P::kIsOutput) memset(static_cast<void*>(leaf.data), 0, view.size() * sizeof(E));
      return view;
    }
  }

  template <typename P>
  OPFORGE_INLINE void Store(const typename P::Type& result) const {
    *Address<P>() = result;
  }

 private:
  template <typename P>
  OPFORGE_INLINE typename P::Element* Address() const {
    const OF_FunctionArgument& argument = arguments_[P::kIndex];
    return static_cast<typename P::Element*>(argument.values) + element_ * argument.stride;
  }

  const OF_FunctionArgument* arguments_;
  int64_t element_;
};

template <typename Function, typename Real>
OF_Status* RunPlain(const OF_FunctionFrame* frame) {
  return detail::Guard([frame] {
    for (int64_t element = 0; element < frame->count; ++element) {
      PlainAccess access(frame->arguments, element);
      Signature<Function, Plain<Real>>::Call(access);
    }
    return OkStatus();
  });
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_VIEW_LOOPS_H_
