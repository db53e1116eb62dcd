#include "checker/layouts.h"

#include <cstring>

#include "opforge/base/strides.h"

namespace opforge::check {
namespace {

char* ElementAt(const Tensor& tensor, int64_t index) {
  return static_cast<char*>(tensor.abi().data) + index * DataTypeSize(tensor.dtype());
}

}  // namespace

Placement::Placement(const TensorShape& shape, Layout layout)
    : shape_(shape), strides_(shape.dims()) {
  const bool is_scrambled = layout == Layout::kScrambled;
  int64_t stride = is_scrambled ? 2 : 1;
  for (int i = 0; i < shape.dims(); ++i) {
    const int d = is_scrambled ? i : shape.dims() - 1 - i;
    strides_[d] = stride;
    extent_ += (shape.dim_size(d) - 1) * stride;
    stride = stride * shape.dim_size(d) + (i == 0 && layout == Layout::kPadded ? 3 : 0);
  }
  if (!is_scrambled || shape.dims() == 0) return;
  first_ = (shape.dim_size(0) - 1) * strides_[0];
  strides_[0] = -strides_[0];
}

int64_t Placement::OffsetOf(int64_t element) const {
  int64_t offset = first_;
  for (int d = shape_.dims(); d-- > 0; element /= shape_.dim_size(d))
    offset += element % shape_.dim_size(d) * strides_[d];
  return offset;
}

Tensor Placement::Scatter(const Tensor& dense, const Tensor& block) const {
  for (int64_t i = 0; i < dense.NumElements(); ++i)
    std::memcpy(ElementAt(block, OffsetOf(i)), ElementAt(dense, i), DataTypeSize(dense.dtype()));
  Tensor view = block;
  *reinterpret_cast<TensorShape*>(&view.abi().shape) = shape_;
  view.abi().data = ElementAt(block, first_);
  detail::SetStrides(strides_.data(), &view);
  return view;
}

Tensor Placement::Gather(const Tensor& block) const {
  Tensor dense(block.dtype(), shape_);
  for (int64_t i = 0; i < dense.NumElements(); ++i)
    std::memcpy(ElementAt(dense, i), ElementAt(block, OffsetOf(i)), DataTypeSize(dense.dtype()));
  return dense;
}

}  // namespace opforge::check
