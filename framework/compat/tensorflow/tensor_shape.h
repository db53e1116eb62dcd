// TensorShape and PartialTensorShape, with the methods that the SDK's classes lack.

#ifndef OPFORGE_COMPAT_TENSOR_SHAPE_H_
#define OPFORGE_COMPAT_TENSOR_SHAPE_H_

#include <cstdint>
#include <ostream>
#include <type_traits>

#include "opforge/compat/status.h"
#include "opforge/compat/types.h"

namespace tensorflow {

// The element type when a loop iterates over a shape.
struct TensorShapeDim {
  int64_t size;
};

}  // namespace tensorflow

namespace opforge::compat {

// An argument that may be a braced list of integers or any container of them.
struct Sizes : TensorShape {
  Sizes(std::initializer_list<detail::Size> sizes) : TensorShape(sizes) {}
  template <typename Container, typename = decltype(std::declval<const Container&>()[0])>
  Sizes(const Container& sizes) {
    for (size_t d = 0; d < static_cast<size_t>(sizes.size()); ++d) AddDim(sizes[d]);
  }
};

// The methods that TensorShape and PartialTensorShape share. `Base` is the SDK's class.
template <typename Base>
class OPFORGE_OVERLAY ShapeSpellings : public Base {
 public:
  struct Iterator {
    tensorflow::TensorShapeDim operator*() const { return {*size}; }
    Iterator& operator++() { return ++size, *this; }
    bool operator==(Iterator other) const { return size == other.size; }
    bool operator!=(Iterator other) const { return size != other.size; }

    const int64_t* size;
  };

  using Base::Base;
  ShapeSpellings() = default;
  ShapeSpellings(const TensorShape& shape) : Base(shape) {}

  static constexpr int MaxDimensions() { return OF_MAX_RANK; }
  bool unknown_rank() const { return this->dims() < 0; }
  bool IsFullyDefined() const { return this->num_elements() >= 0; }

  Iterator begin() const { return {Base::dim_sizes().begin()}; }
  Iterator end() const { return {Base::dim_sizes().end()}; }
  template <typename Vector = InlinedVector<int64_t, 4>>
  Vector dim_sizes() const {
    return Vector(Base::dim_sizes().begin(), Base::dim_sizes().end());
  }

  template <int kRank, typename Index = Eigen::DenseIndex>
  Eigen::DSizes<Index, kRank> AsEigenDSizesWithPadding() const {
    if (this->dims() > kRank) ThrowBadRank(kRank);
    Eigen::DSizes<Index, kRank> sizes;
    for (int d = 0; d < kRank; ++d) sizes[d] = d < this->dims() ? this->dim_size(d) : 1;
    return sizes;
  }
  template <int kRank, typename Index = Eigen::DenseIndex>
  Eigen::DSizes<Index, kRank> AsEigenDSizes() const {
    if (this->dims() != kRank) ThrowBadRank(kRank);
    return AsEigenDSizesWithPadding<kRank, Index>();
  }

  // The WithStatus methods return a failure where the plain methods throw. They also fail for a
  // negative size, or a size that overflows.
  Status AddDimWithStatus(int64_t size) {
    return Try([&] { this->AddDim(size); });
  }
  Status AppendShapeWithStatus(const TensorShape& other) {
    return Try([&] { this->AppendShape(other); });
  }
  Status InsertDimWithStatus(int d, int64_t size) {
    return Try([&] { this->InsertDim(d, size); });
  }
  Status SetDimWithStatus(int d, int64_t size) {
    return Try([&] { this->set_dim(d, size); });
  }
  Status RemoveDimWithStatus(int d) {
    return Try([&] { this->RemoveDim(d); });
  }
  Status RemoveLastDimsWithStatus(int count) {
    return Try([&] { this->RemoveLastDims(count); });
  }
  Status RemoveDimRangeWithStatus(int begin, int end) {
    return Try([&] { this->RemoveDimRange(begin, end); });
  }

  friend std::ostream& operator<<(std::ostream& out, const ShapeSpellings& shape) {
    return out << shape.DebugString();
  }

 private:
  template <typename Change>
  Status Try(Change change) {
    return Status::Adopt(detail::Guard([&] {
      change();
      if (std::is_same_v<Base, PartialTensorShape> || IsFullyDefined()) return OkStatus();
      return Status::Adopt(detail::BadShape(this->abi()));
    }));
  }

  [[noreturn]] void ThrowBadRank(int rank) const {
    throw Error(errors::InvalidArgument("the shape ", *this, " does not have rank ", rank));
  }
};

}  // namespace opforge::compat

namespace tensorflow {

class OPFORGE_OVERLAY TensorShape : public opforge::compat::ShapeSpellings<opforge::TensorShape> {
 public:
  using ShapeSpellings::ShapeSpellings;

  static Status BuildTensorShape(opforge::Span<int64_t> sizes, TensorShape* shape) {
    return opforge::TensorShapeUtils::MakeShape(sizes, shape);
  }
};

class OPFORGE_OVERLAY PartialTensorShape
    : public opforge::compat::ShapeSpellings<opforge::PartialTensorShape> {
 public:
  using ShapeSpellings::ShapeSpellings;

  template <typename Integer>
  static Status MakePartialShape(const Integer* sizes, int count, PartialTensorShape* shape) {
    *shape = PartialTensorShape(opforge::Span<Integer>(sizes, count));
    for (const TensorShapeDim dim : *shape) {
      if (dim.size < -1) return errors::InvalidArgument("a size cannot be ", dim.size);
    }
    return OkStatus();
  }

  PartialTensorShape Concatenate(int64_t size) const { return Concatenate(TensorShape{size}); }
  PartialTensorShape Concatenate(const opforge::TensorShape& other) const {
    if (other.dims() < 0) return PartialTensorShape();
    PartialTensorShape joined = *this;
    joined.AppendShape(other);
    return joined;
  }

  // Combines what is known of both shapes. Fails unless they are compatible.
  Status MergeWith(const PartialTensorShape& other, PartialTensorShape* merged) const {
    if (!IsCompatibleWith(other)) {
      return errors::InvalidArgument("the shapes ", *this, " and ", other, " cannot be merged");
    }
    PartialTensorShape both = unknown_rank() ? other : *this;
    for (int d = 0; d < other.dims(); ++d) {
      if (other.dim_size(d) >= 0) both.set_dim(d, other.dim_size(d));
    }
    *merged = both;
    return OkStatus();
  }
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TENSOR_SHAPE_H_
