// TensorView: a tensor's elements as a typed, row-major array of a fixed rank.

#ifndef OPFORGE_BASE_TENSOR_VIEW_H_
#define OPFORGE_BASE_TENSOR_VIEW_H_

#include <cstdint>
#include <type_traits>

#include "opforge/base/checked_index.h"
#include "opforge/base/macros.h"

namespace opforge {

// A view borrows its tensor's elements, and is cheap to copy. The type and the rank are checked
// when the view is made. An index is checked only in a build with --debug.
template <typename T, int kRank>
class TensorView {
 public:
  using Scalar = T;  // Scalar is Eigen's name for the type of an element.

  // Borrows the elements at `data`, and copies the kRank sizes at `sizes`.
  OPFORGE_HOST_DEVICE TensorView(T* data, const int64_t* sizes) : data_(data) {
    for (int d = 0; d < kRank; ++d) sizes_[d] = sizes[d];
  }
  // Converts a mutable view to a read-only view. The operator is a template so that a read-only
  // view does not declare a conversion to its own type.
  template <typename Const,
            std::enable_if_t<std::is_same_v<Const, const T> && !std::is_const_v<T>, int> = 0>
  OPFORGE_HOST_DEVICE operator TensorView<Const, kRank>() const {
    return {data_, sizes_};
  }

  // Returns the address of the first element.
  OPFORGE_HOST_DEVICE T* data() const { return data_; }
  // Returns the size of dimension `d`. The index is never checked.
  OPFORGE_HOST_DEVICE int64_t dimension(int d) const { return sizes_[d]; }
  // Returns the number of elements.
  OPFORGE_HOST_DEVICE int64_t size() const {
    int64_t product = 1;
    for (int d = 0; d < kRank; ++d) product *= sizes_[d];
    return product;
  }
  OPFORGE_HOST_DEVICE T* begin() const { return data_; }
  OPFORGE_HOST_DEVICE T* end() const { return data_ + size(); }

#ifdef OPFORGE_CHECKS_INDICES
  T& operator()() const { return Element(); }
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
  // Returns an element, as in `view(i, j)`. It takes one index for each dimension.
  template <typename... Indices>
  OPFORGE_HOST_DEVICE T& operator()(Indices... indices) const {
    return Element(indices...);
  }
  // Returns a row: a view with one dimension fewer, or an element if the view has only one.
  OPFORGE_HOST_DEVICE decltype(auto) operator[](int64_t row) const { return Row(row); }
#endif

  // Sets every element to `value`. The elements must be in the CPU's memory.
  void setConstant(const T& value) const {
    for (T& element : *this) element = value;
  }
  // Sets every element to zero, or to empty text. The elements must be in the CPU's memory.
  void setZero() const { setConstant(T()); }

 private:
  template <typename... Indices>
  OPFORGE_INLINE T& Element(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank, "Give one index for each dimension of the view.");
    int64_t offset = 0;
    [[maybe_unused]] int d = 0;
    ((offset = offset * sizes_[d++] + static_cast<int64_t>(indices)), ...);
    return data_[offset];
  }

  OPFORGE_INLINE decltype(auto) Row(int64_t row) const {
    if constexpr (kRank <= 1) {
      return Element(row);
    } else {
      for (int d = 1; d < kRank; ++d) row *= sizes_[d];
      return TensorView<T, kRank - 1>(data_ + row, sizes_ + 1);
    }
  }

  T* data_;
  int64_t sizes_[kRank == 0 ? 1 : kRank] = {};
};

}  // namespace opforge

#endif  // OPFORGE_BASE_TENSOR_VIEW_H_
