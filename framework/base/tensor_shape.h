// TensorShape: the sizes of a tensor's dimensions. PartialTensorShape: the same, with unknowns.

#ifndef OPFORGE_BASE_TENSOR_SHAPE_H_
#define OPFORGE_BASE_TENSOR_SHAPE_H_

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "opforge/base/buffer.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/span.h"
#include "opforge/plugin_abi.h"

namespace opforge {
namespace detail {

// Accepts any integer type as a size, so that a braced list may mix integer types.
struct Size {
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
  constexpr Size(T size) : value(static_cast<int64_t>(size)) {}
  int64_t value;
};

// Text for messages, as in "[2,?,3]", cut short if it is very long.
struct ShapeText {
  OPFORGE_RARE explicit ShapeText(const OF_Shape& shape, const char* unknown = "-1") {
    char* end = text + std::snprintf(text, sizeof(text), shape.rank < 0 ? "<unknown>" : "[");
    for (int64_t i = 0; i < shape.rank && end < text + sizeof(text) - 32; ++i) {
      const long long size = OF_ShapeDims(&shape)[i];
      if (i != 0) *end++ = ',';
      end +=
          size == -1 ? std::snprintf(end, 24, "%s", unknown) : std::snprintf(end, 24, "%lld", size);
    }
    if (shape.rank >= 0) std::memcpy(end, "]", 2);
  }
  char text[1024];
};

// OwnLongDims and CopyShape give an OF_Shape its own copy of long_dims, for TensorShape and Tensor.
OPFORGE_COLD inline void OwnLongDims(OF_Shape* shape, const int64_t* dims) {
  shape->long_dims_owner = nullptr;
  shape->long_dims_owner = NewBuffer(shape->rank * sizeof(int64_t));
  shape->long_dims = static_cast<int64_t*>(
      std::memcpy(Payload(shape->long_dims_owner), dims, shape->rank * sizeof(int64_t)));
}

// `to` must not own any long_dims yet.
inline void CopyShape(const OF_Shape& from, OF_Shape* to) {
  *to = from;
  if (OPFORGE_UNLIKELY(from.rank > OF_INLINE_RANK)) OwnLongDims(to, from.long_dims);
}

}  // namespace detail

// A TensorShape holds any sizes. A negative or huge size is refused only when a tensor of that
// shape is allocated. An index that is out of range throws an Error, which fails the kernel call.
class OPFORGE_OVERLAY TensorShape {
 public:
  // Makes the shape of a scalar.
  TensorShape() = default;
  // Makes a shape from a braced list, which may mix integer types. This constructor and the next
  // delegate to TensorShape(), so that the destructor runs if too many sizes cause an Error.
  TensorShape(std::initializer_list<detail::Size> sizes) : TensorShape() {
    for (detail::Size size : sizes) AddDim(size.value);
  }
  // Makes a shape from any container of integers.
  template <typename Sizes, typename = std::enable_if_t<std::is_integral_v<
                                std::decay_t<decltype(*std::declval<const Sizes&>().begin())>>>>
  explicit TensorShape(const Sizes& sizes) : TensorShape() {
    for (auto size : sizes) AddDim(static_cast<int64_t>(size));
  }

  TensorShape(const TensorShape& other) { detail::CopyShape(other.abi_, &abi_); }
  TensorShape(TensorShape&& other) noexcept : abi_(other.abi_) { other.abi_ = {}; }
  TensorShape& operator=(TensorShape other) noexcept {
    std::swap(abi_, other.abi_);
    return *this;
  }
  ~TensorShape() {
    if (OPFORGE_UNLIKELY(abi_.rank > OF_INLINE_RANK)) detail::Release(abi_.long_dims_owner);
  }

  // Returns `shape` itself as a TensorShape, without a copy.
  static const TensorShape& FromAbi(const OF_Shape& shape) {
    return reinterpret_cast<const TensorShape&>(shape);
  }
  // Returns this shape as an OF_Shape, without a copy.
  const OF_Shape& abi() const { return abi_; }

  // Returns the rank, which is -1 for a PartialTensorShape whose rank is unknown.
  int dims() const { return static_cast<int>(abi_.rank); }
  // Returns the size of dimension `d`. A negative index is out of range.
  int64_t dim_size(int64_t d) const {
    if (OPFORGE_UNLIKELY(d < 0 || d >= abi_.rank)) ThrowBadDim(d);
    return OF_ShapeDims(&abi_)[d];
  }
  // Returns all the sizes. The span is valid until the shape changes.
  Span<int64_t> dim_sizes() const {
    return {OF_ShapeDims(&abi_), static_cast<size_t>(abi_.rank < 0 ? 0 : abi_.rank)};
  }

  // Returns the product of the sizes. Returns -1 if the rank is unknown, if a size is negative or
  // unknown, or if the product of the non-zero sizes overflows.
  int64_t num_elements() const {
    int64_t product = 1;
    bool empty = false;
    for (int64_t size : dim_sizes()) {
      empty |= size == 0;
      if (size < 0 || (size != 0 && __builtin_mul_overflow(product, size, &product))) return -1;
    }
    return abi_.rank < 0 ? -1 : empty ? 0 : product;
  }

  // Adds a last dimension. A rank above OF_MAX_RANK throws an Error.
  void AddDim(int64_t size) {
    if (OPFORGE_UNLIKELY(abi_.rank < 0 || abi_.rank >= OF_INLINE_RANK)) {
      return Splice(abi_.rank, abi_.rank, {&size, 1});
    }
    abi_.inline_dims[abi_.rank++] = size;
  }
  // Adds the dimensions of `other` after the last.
  void AppendShape(const TensorShape& other) { Splice(abi_.rank, abi_.rank, other.dim_sizes()); }
  // Inserts a dimension before dimension `d`, or at the end if `d` is the rank.
  void InsertDim(int64_t d, int64_t size) { Splice(d, d, {&size, 1}); }
  // Changes the size of dimension `d`.
  void set_dim(int64_t d, int64_t size) {
    if (OPFORGE_UNLIKELY(d < 0 || d >= abi_.rank)) ThrowBadDim(d);
    const_cast<int64_t*>(OF_ShapeDims(&abi_))[d] = size;
  }
  // Removes dimension `d`.
  void RemoveDim(int64_t d) { Splice(d, d + 1, {}); }
  // Removes the last `count` dimensions.
  void RemoveLastDims(int64_t count) { Splice(abi_.rank - count, abi_.rank, {}); }
  // Removes the dimensions [begin, end). A negative index counts from the end, and -1 means one
  // past the last dimension.
  void RemoveDimRange(int64_t begin, int64_t end) {
    if (begin < 0) begin += abi_.rank + 1;
    if (end < 0) end += abi_.rank + 1;
    if (begin < end) Splice(begin, end, {});
  }
  // Makes this the shape of a scalar.
  void Clear() { *this = TensorShape(); }

  // Returns whether the shapes have the same rank and the same sizes.
  bool IsSameSize(const TensorShape& other) const {
    return abi_.rank == other.abi_.rank && dim_sizes() == other.dim_sizes();
  }
  // Two shapes are equal if they have the same rank and the same sizes.
  friend bool operator==(const TensorShape& a, const TensorShape& b) { return a.IsSameSize(b); }
  friend bool operator!=(const TensorShape& a, const TensorShape& b) { return !a.IsSameSize(b); }

  // Returns the sizes as text, as in "[2,3]".
  std::string DebugString() const { return detail::ShapeText(abi_).text; }

 protected:
  OF_Shape abi_ = {};

 private:
  [[noreturn]] OPFORGE_COLD void ThrowBadDim(int64_t d) const {
    detail::Throw(detail::Failure(OF_INVALID_ARGUMENT,
                                  "dimension %lld was asked for, but the shape %s has rank %d",
                                  static_cast<long long>(d), detail::ShapeText(abi_).text, dims()));
  }

  // Puts `sizes` in place of the dimensions [begin, end). An unknown rank stays unknown.
  __attribute__((noinline)) void Splice(int64_t begin, int64_t end, Span<int64_t> sizes) {
    if (abi_.rank < 0) return;
    if (begin < 0 || end > abi_.rank || begin > end) ThrowBadDim(begin);
    if (abi_.rank - (end - begin) + static_cast<int64_t>(sizes.size()) > OF_MAX_RANK) {
      detail::Throw(detail::Failure(OF_INVALID_ARGUMENT, "a shape may have at most %d dimensions",
                                    OF_MAX_RANK));
    }
    int64_t all[OF_MAX_RANK];
    OF_Shape spliced = {};
    for (int64_t d = 0; d < begin; ++d) all[spliced.rank++] = OF_ShapeDims(&abi_)[d];
    for (int64_t size : sizes) all[spliced.rank++] = size;
    for (int64_t d = end; d < abi_.rank; ++d) all[spliced.rank++] = OF_ShapeDims(&abi_)[d];
    if (spliced.rank > OF_INLINE_RANK) {
      detail::OwnLongDims(&spliced, all);
    } else {
      std::memcpy(spliced.inline_dims, all, spliced.rank * sizeof(int64_t));
    }
    if (abi_.rank > OF_INLINE_RANK) detail::Release(abi_.long_dims_owner);
    abi_ = spliced;
  }
};

// A shape in which -1 stands for an unknown size, and whose rank may be unknown too.
class OPFORGE_OVERLAY PartialTensorShape : public TensorShape {
 public:
  using TensorShape::TensorShape;
  // Makes a shape of unknown rank. `{}` also means unknown rank; write TensorShape() for a scalar.
  PartialTensorShape() { abi_.rank = -1; }
  // Copies the rank and the sizes of `shape`.
  PartialTensorShape(const TensorShape& shape) : TensorShape(shape) {}

  // Returns `shape` itself as a PartialTensorShape, without a copy.
  static const PartialTensorShape& FromAbi(const OF_Shape& shape) {
    return reinterpret_cast<const PartialTensorShape&>(shape);
  }

  // Returns whether even the number of dimensions is unknown.
  bool unknown_rank() const { return abi_.rank < 0; }
  // Returns whether the rank and every size are known, and their product does not overflow.
  bool IsFullyDefined() const { return num_elements() >= 0; }
  // Returns whether the shapes are equal, where an unknown matches only an unknown.
  bool IsIdenticalTo(const TensorShape& other) const { return IsSameSize(other); }

  // Returns whether some tensor could have both shapes.
  bool IsCompatibleWith(const TensorShape& other) const {
    if (unknown_rank() || other.dims() < 0) return true;
    if (dims() != other.dims()) return false;
    for (int d = 0; d < dims(); ++d) {
      const int64_t a = dim_sizes()[d], b = other.dim_sizes()[d];
      if (a >= 0 && b >= 0 && a != b) return false;
    }
    return true;
  }

  // Sets `shape` and returns true if nothing is unknown.
  bool AsTensorShape(TensorShape* shape) const {
    if (IsFullyDefined()) *shape = *this;
    return IsFullyDefined();
  }

  // Returns the sizes as text, as in "[?,3]" or "<unknown>".
  std::string DebugString() const { return detail::ShapeText(abi_, "?").text; }
};

// TensorShapeUtils has TensorFlow's tests of a shape's rank, and a checked way to make a shape.
struct TensorShapeUtils {
  // IsScalar, IsVector and IsMatrix return whether the rank is 0, 1 or 2. IsVectorOrHigher and
  // IsMatrixOrHigher also accept any higher rank.
  static bool IsScalar(const TensorShape& shape) { return shape.dims() == 0; }
  static bool IsVector(const TensorShape& shape) { return shape.dims() == 1; }
  static bool IsVectorOrHigher(const TensorShape& shape) { return shape.dims() >= 1; }
  static bool IsMatrix(const TensorShape& shape) { return shape.dims() == 2; }
  static bool IsMatrixOrHigher(const TensorShape& shape) { return shape.dims() >= 2; }
  // Returns whether the rank is 2 and the two sizes are equal.
  static bool IsSquareMatrix(const TensorShape& shape) {
    return IsMatrix(shape) && shape.dim_size(0) == shape.dim_size(1);
  }

  // Makes a shape from untrusted sizes. Fails if a size is negative or the shape is too large.
  template <typename Integer>
  static Status MakeShape(const Integer* sizes, int64_t count, TensorShape* shape) {
    if (count < 0 || count > OF_MAX_RANK) {
      return errors::InvalidArgument("a shape cannot have ", count, " dimensions");
    }
    *shape = TensorShape(Span<Integer>(sizes, count));
    if (shape->num_elements() >= 0) return OkStatus();
    return errors::InvalidArgument("the shape ", *shape, " has a negative size or is too large");
  }
  template <typename Sizes>
  static Status MakeShape(const Sizes& sizes, TensorShape* shape) {
    return MakeShape(sizes.data(), static_cast<int64_t>(sizes.size()), shape);
  }
};

}  // namespace opforge

#endif  // OPFORGE_BASE_TENSOR_SHAPE_H_
