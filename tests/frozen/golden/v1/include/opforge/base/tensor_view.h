// TensorView: a tensor's elements as a typed, row-major array of a fixed rank.

#ifndef OPFORGE_BASE_TENSOR_VIEW_H_
#define OPFORGE_BASE_TENSOR_VIEW_H_

#include <cstdint>
#include <type_traits>

#include "opforge/base/macros.h"

namespace opforge {

// Borrows from the tensor that it came from, and is cheap to copy. The type and the rank are
// checked when the view is made; an index is not checked, as with a pointer.
template <typename T, int kRank>
class TensorView {
 public:
  using Scalar = T;

  OPFORGE_HOST_DEVICE TensorView(T* data, const int64_t* sizes) : data_(data) {
    for (int d = 0; d < kRank; ++d) sizes_[d] = sizes[d];
  }
  // A template, so that a view which is const already has no conversion to its own type.
  template <typename Const,
            std::enable_if_t<std::is_same_v<Const, const T> && !std::is_const_v<T>, int> = 0>
  OPFORGE_HOST_DEVICE operator TensorView<Const, kRank>() const {
    return {data_, sizes_};
  }

  OPFORGE_HOST_DEVICE T* data() const { return data_; }
  OPFORGE_HOST_DEVICE int64_t dimension(int d) const { return sizes_[d]; }
  OPFORGE_HOST_DEVICE int64_t size() const {
    int64_t product = 1;
    for (int d = 0; d < kRank; ++d) product *= sizes_[d];
    return product;
  }
  OPFORGE_HOST_DEVICE T* begin() const { return data_; }
  OPFORGE_HOST_DEVICE T* end() const { return data_ + size(); }

  template <typename... Indices>
  OPFORGE_HOST_DEVICE T& operator()(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank, "Give one index for each dimension of the view.");
    int64_t offset = 0;
    [[maybe_unused]] int d = 0;
    ((offset = offset * sizes_[d++] + static_cast<int64_t>(indices)), ...);
    return data_[offset];
  }

  void setConstant(const T& value) const {
    for (T& element : *this) element = value;
  }
  void setZero() const { setConstant(T()); }

 private:
  T* data_;
  int64_t sizes_[kRank == 0 ? 1 : kRank] = {};
};

}  // namespace opforge

#endif  // OPFORGE_BASE_TENSOR_VIEW_H_
