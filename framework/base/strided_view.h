// StridedView: a tensor's elements as a typed array of a fixed rank, with any strides.

#ifndef OPFORGE_BASE_STRIDED_VIEW_H_
#define OPFORGE_BASE_STRIDED_VIEW_H_

#include <cstdint>

#include "opforge/base/checked_index.h"
#include "opforge/base/macros.h"

namespace opforge {

// A view borrows its tensor's elements. It is cheap to copy, and may be passed to a GPU kernel. As
// with a TensorView, an index is checked only in a build with --debug.
template <typename T, int kRank>
class StridedView {
  static_assert(kRank >= 1, "A scalar has no strides: use scalar<T>().");

 public:
  // Copies the sizes and the strides. With null for `strides`, the elements are dense.
  OPFORGE_HOST_DEVICE StridedView(T* data, const int64_t* sizes, const int64_t* strides)
      : data_(data) {
    for (int64_t d = kRank, dense = 1; d-- > 0; dense *= sizes[d]) {
      sizes_[d] = sizes[d];
      strides_[d] = strides != nullptr ? strides[d] : dense;
    }
  }

  // Returns the address of the element whose indices are all 0.
  OPFORGE_HOST_DEVICE T* data() const { return data_; }
  // Returns the size of a dimension.
  OPFORGE_HOST_DEVICE int64_t dimension(int d) const { return sizes_[d]; }
  // Returns the distance, in elements, between neighbours along a dimension. The stride is 0 for an
  // expanded dimension, and negative for a reversed dimension.
  OPFORGE_HOST_DEVICE int64_t stride(int d) const { return strides_[d]; }

#ifdef OPFORGE_CHECKS_INDICES
  template <typename... Indices>
  T& operator()(detail::CheckedIndex first, Indices... others) const {
    first.CheckElement({sizes_, kRank}, others...);
    return Element(first.value, others...);
  }
  decltype(auto) operator[](detail::CheckedIndex row) const {
    row.CheckElement({sizes_, kRank});
    return Row(row.value);
  }
#else
  // Returns an element. It takes one index for each dimension.
  template <typename... Indices>
  OPFORGE_HOST_DEVICE T& operator()(Indices... indices) const {
    return Element(indices...);
  }
  // Returns a row: a view with one dimension fewer, or an element if this view has only one.
  OPFORGE_HOST_DEVICE decltype(auto) operator[](int64_t row) const { return Row(row); }
#endif

 private:
  template <typename... Indices>
  OPFORGE_INLINE T& Element(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank, "Give one index for each dimension of the view.");
    int64_t offset = 0;
    int d = 0;
    ((offset += strides_[d++] * static_cast<int64_t>(indices)), ...);
    return data_[offset];
  }

  OPFORGE_INLINE decltype(auto) Row(int64_t row) const {
    if constexpr (kRank == 1) {
      return Element(row);
    } else {
      return StridedView<T, kRank - 1>(data_ + row * strides_[0], sizes_ + 1, strides_ + 1);
    }
  }

  T* data_;
  int64_t sizes_[kRank] = {};
  int64_t strides_[kRank] = {};
};

}  // namespace opforge

#endif  // OPFORGE_BASE_STRIDED_VIEW_H_
