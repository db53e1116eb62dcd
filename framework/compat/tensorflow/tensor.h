// Tensor, with Eigen's views in place of the SDK's.

#ifndef OPFORGE_COMPAT_TENSOR_H_
#define OPFORGE_COMPAT_TENSOR_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "opforge/compat/allocator.h"
#include "opforge/compat/register_types.h"
#include "opforge/compat/tensor_shape.h"
#include "opforge/compat/tensor_types.h"

namespace tensorflow {

class OPFORGE_OVERLAY Tensor : public opforge::Tensor {
  using Base = opforge::Tensor;
  using Shape = opforge::TensorShape;

 public:
  Tensor() = default;
  Tensor(Base tensor) : Base(std::move(tensor)) {}
  Tensor(DataType dtype, const TensorShape& shape) : Base(dtype, shape) {}
  Tensor(Allocator* allocator, DataType dtype, const TensorShape& shape)
      : Base(allocator->NewTensor(dtype, shape)) {}
  explicit Tensor(DataType dtype) : Base(dtype, {0}) {}
  // A scalar.
  template <typename T, DataType kType = opforge::detail::TypeOf<T>::value,
            typename = std::enable_if_t<kType != DT_INVALID>>
  explicit Tensor(const T& value) : Base(kType, {}) {
    Base::scalar<T>()() = value;
  }
  // A template, so that only a plugin that uses it compiles the conversion of text.
  template <typename Text = std::string>
  explicit Tensor(const char* text) : Tensor(Text(text)) {}

  static Status BuildTensor(DataType dtype, const TensorShape& shape, Tensor* tensor) {
    return Status::Adopt(
        opforge::detail::Guard([&] { return *tensor = Tensor(dtype, shape), OkStatus(); }));
  }

  DataType dtype() const { return opforge::detail::CheckNotNull(this), Base::dtype(); }
  const TensorShape& shape() const {
    return opforge::detail::CheckNotNull(this), static_cast<const TensorShape&>(Base::shape());
  }
  int dims() const { return shape().dims(); }
  int64_t dim_size(int64_t d) const { return shape().dim_size(d); }
  int64_t NumElements() const { return opforge::detail::CheckNotNull(this), Base::NumElements(); }
  size_t AllocatedBytes() const { return TotalBytes(); }
  // Always true, because no view assumes alignment.
  bool IsAligned() const { return true; }
  using Base::data;
  void* data() const { return const_cast<void*>(Base::data()); }

  bool CopyFrom(const Tensor& other, const TensorShape& shape) {
    return Base::CopyFrom(other, shape);
  }
  Tensor Slice(int64_t begin, int64_t end) const { return Base::Slice(begin, end); }
  Tensor SubSlice(int64_t row) const { return Base::SubSlice(row); }

  // Each view has a const form and a mutable form. `head` is what follows T among the template's
  // parameters, in brackets.
#define OPFORGE_EXPAND(...) __VA_ARGS__
#define OPFORGE_DEFINE_VIEW(name, head, parameters, rank, ...)  \
  template <typename T OPFORGE_EXPAND head>                     \
  typename TTypes<T, rank>::ConstTensor name parameters const { \
    return AsMap(__VA_ARGS__);                                  \
  }                                                             \
  template <typename T OPFORGE_EXPAND head>                     \
  typename TTypes<T, rank>::Tensor name parameters {            \
    return AsMap(__VA_ARGS__);                                  \
  }

  OPFORGE_DEFINE_VIEW(vec, (), (), 1, Base::vec<T>())
  OPFORGE_DEFINE_VIEW(matrix, (), (), 2, Base::matrix<T>())
  OPFORGE_DEFINE_VIEW(tensor, (, size_t kRank), (), kRank, Base::tensor<T, kRank>())
  OPFORGE_DEFINE_VIEW(flat, (), (), 1, Base::flat<T>())
  OPFORGE_DEFINE_VIEW(unaligned_flat, (), (), 1, Base::flat<T>())
  OPFORGE_DEFINE_VIEW(flat_inner_dims, (, size_t kRank = 2), (), kRank,
                      Base::flat_inner_dims<T, kRank>())
  OPFORGE_DEFINE_VIEW(flat_outer_dims, (, size_t kRank = 2), (), kRank,
                      Base::flat_outer_dims<T, kRank>())
  OPFORGE_DEFINE_VIEW(flat_inner_outer_dims, (, size_t kRank = 3), (int64_t begin), kRank,
                      Base::shaped<T, kRank>(Folded(begin, kRank)))
  OPFORGE_DEFINE_VIEW(shaped, (, size_t kRank), (const opforge::compat::Sizes& sizes), kRank,
                      Base::shaped<T, kRank>(sizes))
  OPFORGE_DEFINE_VIEW(unaligned_shaped, (, size_t kRank), (const opforge::compat::Sizes& sizes),
                      kRank, Base::shaped<T, kRank>(sizes))
  // The same bytes as elements of another type.
  OPFORGE_DEFINE_VIEW(bit_casted_shaped, (, size_t kRank), (const opforge::compat::Sizes& sizes),
                      kRank, Punned<T, kRank>(*this, sizes))
  OPFORGE_DEFINE_VIEW(bit_casted_tensor, (, size_t kRank), (), kRank,
                      Punned<T, kRank>(*this, shape()))

#undef OPFORGE_DEFINE_VIEW
#undef OPFORGE_EXPAND

  template <typename T>
  typename TTypes<T>::ConstScalar scalar() const {
    return typename TTypes<T>::ConstScalar(Base::scalar<T>().data());
  }
  template <typename T>
  typename TTypes<T>::Scalar scalar() {
    return typename TTypes<T>::Scalar(Base::scalar<T>().data());
  }

  template <typename Text = string>
  Text SummarizeValue(int64_t limit, bool /*print_v2*/ = false) const {
    return Base::SummarizeValue<Text>(limit);
  }
  string DeviceSafeDebugString() const { return Base::DebugString(); }
  string DebugString() const { return Base::DebugString(); }
  template <typename Text = string>
  Text DebugString(int limit) const {
    return DebugString() + " " + SummarizeValue<Text>(limit);
  }

 private:
  template <typename T, int kRank>
  static typename TTypes<T, kRank>::Tensor AsMap(opforge::TensorView<T, kRank> view) {
    Eigen::DSizes<Eigen::DenseIndex, kRank> sizes;
    for (int d = 0; d < kRank; ++d) sizes[d] = view.dimension(d);
    return typename TTypes<T, kRank>::Tensor(view.data(), sizes);
  }

  // Returns `rank` dimensions from `begin` on. Earlier dimensions are folded into the first, and
  // later dimensions into the last.
  Shape Folded(int64_t begin, int rank) const {
    Shape folded;
    for (int d = 0; d < rank; ++d) folded.AddDim(1);
    for (int d = 0; d < dims(); ++d) {
      const int64_t to = std::min<int64_t>(std::max<int64_t>(d - begin, 0), rank - 1);
      folded.set_dim(to, folded.dim_size(to) * dim_size(d));
    }
    return folded;
  }

  template <typename T, int kRank, typename Self,
            typename Element = opforge::detail::ConstLike<Self, T>>
  static opforge::TensorView<Element, kRank> Punned(Self& self, const Shape& sizes) {
    if (sizes.dims() != kRank || !DataTypeCanUseMemcpy(self.dtype()) ||
        opforge::detail::ByteSize(sizes.abi(), sizeof(T)) !=
            static_cast<int64>(self.TotalBytes())) {
      throw opforge::Error(errors::InvalidArgument("the bytes of ", self, " cannot be seen as ",
                                                   DataTypeToEnum<T>::value, sizes));
    }
    return {static_cast<Element*>(self.data()), sizes.dim_sizes().data()};
  }
};

static_assert(sizeof(Tensor) == sizeof(opforge::Tensor) &&
              sizeof(PartialTensorShape) == sizeof(opforge::TensorShape));

// In OpForge any tensor may outlive a call, so this class just holds a Tensor.
class PersistentTensor {
 public:
  PersistentTensor() = default;
  explicit PersistentTensor(const Tensor& tensor) : tensor_(tensor) {}

  Tensor* AccessTensor(const opforge::NodeInfo* /*context*/) { return &tensor_; }
  bool IsInitialized() const { return tensor_.IsInitialized(); }
  int64_t NumElements() const { return tensor_.NumElements(); }
  int64_t AllocatedBytes() const { return static_cast<int64_t>(tensor_.AllocatedBytes()); }

 private:
  Tensor tensor_;
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TENSOR_H_
