// at::cuda::detail::TensorInfo: a tensor's layout as a plain struct, which a GPU kernel takes by
// value.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_TENSOR_INFO_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_TENSOR_INFO_H_

#include <algorithm>
#include <cstdint>

#include "opforge/compat/torch/tensor.h"

namespace at::cuda::detail {

inline constexpr int MAX_TENSORINFO_DIMS = 25;

template <typename T, typename Index>
struct TensorInfo {
  T* data;
  Index sizes[MAX_TENSORINFO_DIMS];
  Index strides[MAX_TENSORINFO_DIMS];
  int dims;
};

template <typename T, typename Index>
TensorInfo<T, Index> getTensorInfo(const Tensor& tensor) {
  TORCH_CHECK(tensor.dim() <= MAX_TENSORINFO_DIMS, "a TensorInfo has at most ", MAX_TENSORINFO_DIMS,
              " dimensions");
  TensorInfo<T, Index> info = {tensor.data_ptr<T>(), {1}, {1}, std::max<int>(tensor.dim(), 1)};
  std::copy(tensor.sizes().begin(), tensor.sizes().end(), info.sizes);
  std::copy(tensor.strides().begin(), tensor.strides().end(), info.strides);
  return info;
}

// Finds an element by its position in row-major order. A `kDims` of -1 stands for any rank.
template <typename T, typename Index, int kDims>
struct IndexToOffset {
  static C10_HOST_DEVICE Index get(Index position, const TensorInfo<T, Index>& info) {
    Index offset = 0;
    for (int d = (kDims < 0 ? info.dims : kDims) - 1; d > 0; position /= info.sizes[d--])
      offset += position % info.sizes[d] * info.strides[d];
    return offset + position * info.strides[0];
  }
};

inline bool canUse32BitIndexMath(const Tensor& tensor, int64_t limit = INT32_MAX) {
  int64_t reach = 0;
  for (int64_t d = 0; d < tensor.dim(); ++d) reach += (tensor.size(d) - 1) * tensor.stride(d);
  return tensor.numel() == 0 || std::max(tensor.numel(), reach) < limit;
}

}  // namespace at::cuda::detail

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_TENSOR_INFO_H_
