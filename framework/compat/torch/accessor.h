// TensorAccessor and PackedTensorAccessor, which index elements as nested arrays do.

#ifndef OPFORGE_COMPAT_TORCH_ACCESSOR_H_
#define OPFORGE_COMPAT_TORCH_ACCESSOR_H_

#include <cstddef>
#include <cstdint>

#include "opforge/compat/torch/checks.h"

namespace at {

template <typename T>
struct DefaultPtrTraits {
  using PtrType = T*;
};

template <typename T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

// Borrows its sizes and strides. As in PyTorch, an index is not checked.
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
          typename Index = int64_t>
class TensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  C10_HOST_DEVICE TensorAccessor(PtrType data, const Index* sizes, const Index* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  C10_HOST_DEVICE T* data() const { return data_; }
  C10_HOST_DEVICE Index size(Index d) const { return sizes_[d]; }
  C10_HOST_DEVICE Index stride(Index d) const { return strides_[d]; }
  ArrayRef<Index> sizes() const { return ArrayRef<Index>(sizes_, kRank); }
  ArrayRef<Index> strides() const { return ArrayRef<Index>(strides_, kRank); }

  C10_HOST_DEVICE decltype(auto) operator[](Index i) const {
    if constexpr (kRank == 1) {
      return data_[strides_[0] * i];
    } else {
      return TensorAccessor<T, kRank - 1, Traits, Index>(data_ + strides_[0] * i, sizes_ + 1,
                                                         strides_ + 1);
    }
  }

 private:
  PtrType data_;
  const Index* sizes_;
  const Index* strides_;
};

// Holds its sizes and strides, so that it can be the argument of a GPU kernel.
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
          typename Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  template <typename Given>
  GenericPackedTensorAccessor(PtrType data, const Given* sizes, const Given* strides)
      : data_(data) {
    for (size_t d = 0; d < kRank; ++d) {
      sizes_[d] = static_cast<Index>(sizes[d]);
      strides_[d] = static_cast<Index>(strides[d]);
    }
  }

  C10_HOST_DEVICE T* data() const { return data_; }
  C10_HOST_DEVICE Index size(Index d) const { return sizes_[d]; }
  C10_HOST_DEVICE Index stride(Index d) const { return strides_[d]; }
  C10_HOST_DEVICE decltype(auto) operator[](Index i) const {
    return TensorAccessor<T, kRank, Traits, Index>(data_, sizes_, strides_)[i];
  }

 private:
  PtrType data_;
  Index sizes_[kRank];
  Index strides_[kRank];
};

template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
          typename Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, kRank, Traits, int32_t>;
template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, kRank, Traits, int64_t>;

}  // namespace at

#endif  // OPFORGE_COMPAT_TORCH_ACCESSOR_H_
