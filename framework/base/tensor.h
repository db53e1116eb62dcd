// Tensor: a typed, shaped handle on a reference-counted buffer. Kernels, the host and programs all
// use it.

#ifndef OPFORGE_BASE_TENSOR_H_
#define OPFORGE_BASE_TENSOR_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "opforge/base/buffer.h"
#include "opforge/base/data_type.h"
#include "opforge/base/exception.h"
#include "opforge/base/strided_view.h"
#include "opforge/base/tensor_shape.h"
#include "opforge/base/tensor_view.h"
#include "opforge/plugin_abi.h"

namespace opforge {
namespace detail {

// In OF_Tensor.maker_bits: the elements are this binary's std::strings, not OF_Strings. Such a
// tensor never crosses the ABI; see text_tensor.h.
inline constexpr uint32_t kHoldsStdStrings = 1;

// 256 TiB: more than a process can address, and far from any overflow.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 48;

OPFORGE_COLD inline OF_Status* BadShape(const OF_Shape& shape) {
  bool negative = shape.rank < 0;
  for (int64_t size : TensorShape::FromAbi(shape).dim_sizes()) negative |= size < 0;
  return Failure(negative ? OF_INVALID_ARGUMENT : OF_RESOURCE_EXHAUSTED, "the shape %s %s",
                 ShapeText(shape).text,
                 negative ? "has a negative size" : "is too large to allocate");
}

// The bytes that a tensor takes, or -1 if there can be no such tensor.
inline int64_t ByteSize(const OF_Shape& shape, int64_t element_size) {
  const int64_t count = TensorShape::FromAbi(shape).num_elements();
  if (count < 0 || count > kMaxTensorBytes || count * element_size > kMaxTensorBytes) return -1;
  return count * element_size;
}

// Returns `pointer`, and hides its value from the optimiser.
template <typename T>
__attribute__((always_inline)) inline T* Opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

[[noreturn]] OPFORGE_RARE inline void ThrowNullTensor() {
  Throw(Failure(OF_FAILED_PRECONDITION, "a null Tensor pointer was used"));
}

// Shape functions often use the result of input_tensor() without testing it for null.
__attribute__((always_inline)) inline void CheckNotNull(const void* tensor) {
  if (OPFORGE_UNLIKELY(Opaque(tensor) == nullptr)) ThrowNullTensor();
}

// The strides of a tensor, in elements, or null if it is dense.
inline const int64_t* StridesOf(const OF_Tensor& tensor) {
  if (tensor.maker_bits != OF_TENSOR_STRIDED) return nullptr;
  return reinterpret_cast<const OF_StridedBuffer*>(tensor.buffer)->strides;
}

// Lets the SDK learn which element types a binary asks for views of.
template <typename T, typename = void>
struct OnView {
  static void Note() {}
};

// Defined in tensor_printer.h, which opforge/op.h and opforge/client.h include.
template <typename Text>
class TensorPrinter;

}  // namespace detail

// Copies of a Tensor share its buffer. Asking for a view of the wrong type or rank throws an Error,
// which fails the kernel call. A kernel's inputs never change: asking an input, or a copy of an
// input, for a mutable view first makes a private copy of the elements.
class OPFORGE_OVERLAY Tensor {
 public:
  // Makes a tensor that holds nothing, for which IsInitialized() is false.
  Tensor() { abi_.shape.rank = 1; }
  // Allocates a new buffer. Strings start empty, and other elements as zeros.
  Tensor(DataType dtype, const TensorShape& shape) : Tensor() { Allocate(dtype, shape); }

  Tensor(const Tensor& other) : abi_(other.abi_) {
    detail::CopyShape(other.abi_.shape, &abi_.shape);
    detail::Retain(abi_.buffer);
  }
  Tensor(Tensor&& other) noexcept : Tensor() { std::swap(abi_, other.abi_); }
  Tensor& operator=(Tensor other) noexcept {
    std::swap(abi_, other.abi_);
    return *this;
  }
  ~Tensor() {
    detail::Release(abi_.buffer);
    if (OPFORGE_UNLIKELY(dims() > OF_INLINE_RANK)) detail::Release(abi_.shape.long_dims_owner);
  }

  // Returns `tensor` itself as a Tensor, without a copy. The two types have the same layout.
  static Tensor& FromAbi(OF_Tensor& tensor) { return reinterpret_cast<Tensor&>(tensor); }
  static const Tensor& FromAbi(const OF_Tensor& tensor) {
    return reinterpret_cast<const Tensor&>(tensor);
  }
  // Returns this tensor as an OF_Tensor, without taking a reference to its buffer.
  OF_Tensor& abi() { return abi_; }
  const OF_Tensor& abi() const { return abi_; }

  // Returns the type of the elements, which is DT_INVALID for a tensor that holds nothing.
  DataType dtype() const { return static_cast<DataType>(abi_.dtype); }
  // Returns the shape, which lives inside this tensor.
  const TensorShape& shape() const { return TensorShape::FromAbi(abi_.shape); }
  // Returns the rank.
  int dims() const { return shape().dims(); }
  // Returns the size of dimension `d`. Throws an Error unless 0 <= d < dims().
  int64_t dim_size(int64_t d) const { return shape().dim_size(d); }
  // Returns the product of the sizes, which is 1 for a scalar.
  int64_t NumElements() const { return Product(0, dims()); }
  // Returns the size of the array of elements. The text that strings point to is not counted.
  size_t TotalBytes() const { return NumElements() * ElementSize(); }
  // Returns whether the tensor has a type, and memory for any elements that it has.
  bool IsInitialized() const {
    return abi_.dtype != DT_INVALID && (abi_.data != nullptr || NumElements() == 0);
  }
  // Returns whether the two tensors have the same shape.
  bool IsSameSize(const Tensor& other) const { return shape() == other.shape(); }
  // Returns whether both tensors refer to one buffer, even if to different slices of it.
  bool SharesBufferWith(const Tensor& other) const {
    return abi_.buffer != nullptr && abi_.buffer == other.abi_.buffer;
  }

  // Views. Each has a const form and a mutable form.
#define OPFORGE_DEFINE_VIEW(name, rank, view, ...)     \
  template <typename T, ##__VA_ARGS__>                 \
  TensorView<const T, rank> name() const {             \
    return view<const T, rank>(Elements<T>(), #name);  \
  }                                                    \
  template <typename T, ##__VA_ARGS__>                 \
  TensorView<T, rank> name() {                         \
    return view<T, rank>(MutableElements<T>(), #name); \
  }

  // Views the only element of a tensor of any rank that has exactly one element.
  OPFORGE_DEFINE_VIEW(scalar, 0, Exact)
  // vec(), matrix() and tensor() view a tensor whose rank is exactly 1, 2 or kRank.
  OPFORGE_DEFINE_VIEW(vec, 1, Exact)
  OPFORGE_DEFINE_VIEW(matrix, 2, Exact)
  OPFORGE_DEFINE_VIEW(tensor, kRank, Exact, int kRank)
  // Views the elements of a tensor of any rank as a vector, in row-major order.
  OPFORGE_DEFINE_VIEW(flat, 1, KeepInner)
  // Views the last kRank - 1 dimensions as they are, with the others folded into the first. A
  // tensor of a lower rank gains leading dimensions of size 1.
  OPFORGE_DEFINE_VIEW(flat_inner_dims, kRank, KeepInner, int kRank = 2)
  // Views the first kRank - 1 dimensions as they are, with the others folded into the last. A
  // tensor of a lower rank gains trailing dimensions of size 1.
  OPFORGE_DEFINE_VIEW(flat_outer_dims, kRank, KeepOuter, int kRank = 2)

#undef OPFORGE_DEFINE_VIEW

  // Returns whether the elements lie in row-major order with no gaps. Only an input whose spec says
  // `strided` can have another layout. On such a tensor, every view except strided() throws an
  // Error.
  bool is_dense() const { return abi_.maker_bits != OF_TENSOR_STRIDED; }
  // Returns a view of a tensor of numbers that has exactly this rank, whether it is dense or not.
  template <typename T, int kRank>
  StridedView<const T, kRank> strided() const {
    return Strided<const T, kRank>(abi_.data);
  }
  template <typename T, int kRank>
  StridedView<T, kRank> strided() {
    return Strided<T, kRank>(WritableData());
  }

  // Views the elements with another shape, which must have the same number of elements.
  template <typename T, int kRank>
  TensorView<const T, kRank> shaped(const TensorShape& sizes) const {
    return {Elements<T>(), Reshaped(sizes, kRank)};
  }
  template <typename T, int kRank>
  TensorView<T, kRank> shaped(const TensorShape& sizes) {
    return {MutableElements<T>(), Reshaped(sizes, kRank)};
  }

  // Returns the address of the elements, with no type. Throws an Error unless the tensor is dense.
  const void* data() const { return CheckDense(), abi_.data; }
  void* data() { return CheckDense(), WritableData(); }
  // Returns the bytes of the array of elements. For strings, these bytes are not the text.
  std::string_view tensor_data() const { return {static_cast<const char*>(data()), TotalBytes()}; }

  // Makes this tensor share the elements of `other`, with a new shape. Returns false, and changes
  // nothing, if the shape has a different number of elements.
  bool CopyFrom(const Tensor& other, const TensorShape& shape) {
    other.CheckDense();
    if (shape.num_elements() != other.NumElements()) return false;
    Tensor reshaped = other;
    reshaped.mutable_shape() = shape;
    *this = std::move(reshaped);
    return true;
  }

  // Returns the rows [begin, end) of the first dimension, as a tensor that shares this buffer.
  Tensor Slice(int64_t begin, int64_t end) const {
    if (begin < 0 || begin > end || end > dim_size(0)) {
      detail::Throw(errors::InvalidArgument("the rows ", begin, " to ", end,
                                            " are not within the shape ", shape())
                        .Release());
    }
    CheckDense();
    Tensor slice = *this;
    slice.abi_.data = static_cast<char*>(abi_.data) + begin * Product(1, dims()) * ElementSize();
    slice.mutable_shape().set_dim(0, end - begin);
    return slice;
  }

  // Returns one row, as a tensor that shares this buffer and has one dimension fewer.
  Tensor SubSlice(int64_t row) const {
    Tensor slice = Slice(row, row + 1);
    slice.mutable_shape().RemoveDim(0);
    return slice;
  }

  // Returns the type and the shape, as in "float[2,3]".
  std::string DebugString() const { return StrCat(dtype(), shape()); }

  // Returns the first `limit` elements with spaces between them, or all of them if `limit` is
  // negative. Like `out << tensor`, it is a template so that only the sources that use it compile
  // it.
  template <typename Text = std::string>
  Text SummarizeValue(int64_t limit = 10) const {
    return detail::TensorPrinter<Text>(abi_).Summary(limit);
  }

 private:
  TensorShape& mutable_shape() { return reinterpret_cast<TensorShape&>(abi_.shape); }

  size_t ElementSize() const {
    return abi_.maker_bits == detail::kHoldsStdStrings ? sizeof(std::string)
                                                       : detail::RowOf(abi_.dtype).size;
  }

  int64_t Product(int begin, int end) const {
    const int64_t* sizes = OF_ShapeDims(&abi_.shape);
    int64_t product = 1;
    for (int d = begin; d < end; ++d) {
      product *= sizes[d];
      asm("" : "+r"(product));  // This stops the optimiser from vectorising so short a loop.
    }
    return product;
  }

  OPFORGE_COLD void Allocate(DataType dtype, const TensorShape& shape) {
    if (!detail::IsValidType(dtype)) {
      detail::Throw(detail::Failure(OF_INVALID_ARGUMENT, "%d is not an element type", dtype));
    }
    abi_.dtype = dtype;
    abi_.maker_bits = detail::IsText(dtype) ? detail::kHoldsStdStrings : 0;
    const int64_t bytes = detail::ByteSize(shape.abi(), static_cast<int64_t>(ElementSize()));
    if (bytes < 0) detail::Throw(detail::BadShape(shape.abi()));
    detail::CopyShape(shape.abi(), &abi_.shape);
    abi_.buffer = detail::NewBuffer(bytes);
    abi_.data = detail::Payload(abi_.buffer);
    if (!detail::IsText(dtype)) return void(std::memset(abi_.data, 0, bytes));

    // The count of strings is kept in the gap between the buffer and its payload.
    auto* strings = static_cast<std::string*>(abi_.data);
    const size_t count = *new (abi_.buffer + 1) size_t(bytes / sizeof(std::string));
    for (size_t i = 0; i < count; ++i) new (strings + i) std::string();
    abi_.buffer->release = [](OF_Buffer* buffer) {
      auto* strings = static_cast<std::string*>(detail::Payload(buffer));
      for (size_t i = *reinterpret_cast<size_t*>(buffer + 1); i-- > 0;) strings[i].~basic_string();
      std::free(buffer);
    };
  }

  template <typename T>
  const T* Elements() const {
    constexpr DataType kType = DataTypeToEnum<T>::value;
    detail::OnView<T>::Note();
    detail::CheckNotNull(this);
    if (OPFORGE_UNLIKELY(abi_.dtype != kType || abi_.data == nullptr ||
                         abi_.maker_bits !=
                             (detail::IsText(kType) ? detail::kHoldsStdStrings : 0))) {
      CheckElements(kType);
    }
    return static_cast<const T*>(abi_.data);
  }

  template <typename T>
  T* MutableElements() {
    Elements<T>();
    return static_cast<T*>(WritableData());
  }

  void* WritableData() {
    void* elements = abi_.data;
    if (OPFORGE_UNLIKELY(abi_.make_writable != nullptr)) {
      detail::ThrowIfFailed(abi_.make_writable(&abi_, &elements));
    }
    return elements;
  }

  void CheckDense() const {
    if (OPFORGE_UNLIKELY(!is_dense())) CheckElements(dtype());
  }

  template <typename T, int kRank>
  StridedView<T, kRank> Strided(void* elements) const {
    constexpr DataType kType = DataTypeToEnum<T>::value;
    static_assert(!detail::IsText(kType), "A tensor of strings is always dense.");
    if (OPFORGE_UNLIKELY(abi_.dtype != kType || elements == nullptr)) CheckElements(kType);
    if (OPFORGE_UNLIKELY(dims() != kRank)) ThrowBadRank("strided", kRank);
    return {static_cast<T*>(elements), OF_ShapeDims(&abi_.shape), detail::StridesOf(abi_)};
  }

  OPFORGE_RARE void CheckElements(DataType wanted) const {
    const char* problem = !IsInitialized()
                              ? "is not initialised, or is an optional input that is left out"
                          : dtype() != wanted  ? "has another type"
                          : !is_dense()        ? "is not dense: read it with strided()"
                          : NumElements() != 0 ? "holds its strings as OF_String"
                                               : nullptr;
    if (problem == nullptr) return;
    detail::Throw(detail::Failure(OF_INVALID_ARGUMENT,
                                  "%s elements were asked for, but the tensor %s%s %s",
                                  detail::RowOf(wanted).name, detail::RowOf(abi_.dtype).name,
                                  detail::ShapeText(abi_.shape).text, problem));
  }

  [[noreturn]] OPFORGE_COLD void ThrowBadRank(const char* view, int rank) const {
    detail::Throw(detail::Failure(OF_INVALID_ARGUMENT,
                                  "%s() needs a tensor of rank %d, but this one has shape %s", view,
                                  rank, detail::ShapeText(abi_.shape).text));
  }

  template <typename T, int kRank>
  TensorView<T, kRank> Exact(T* elements, const char* view) const {
    if (OPFORGE_UNLIKELY(kRank == 0 ? NumElements() != 1 : dims() != kRank)) {
      ThrowBadRank(view, kRank);
    }
    return {elements, OF_ShapeDims(&abi_.shape)};
  }

  template <typename T, int kRank>
  TensorView<T, kRank> KeepInner(T* elements, const char* /*view*/) const {
    const int extra = dims() - kRank;
    int64_t sizes[kRank] = {Product(0, extra + 1)};
    for (int d = 1; d < kRank; ++d) sizes[d] = d + extra < 0 ? 1 : dim_size(d + extra);
    return {elements, sizes};
  }

  template <typename T, int kRank>
  TensorView<T, kRank> KeepOuter(T* elements, const char* /*view*/) const {
    int64_t sizes[kRank];
    for (int d = 0; d < kRank - 1; ++d) sizes[d] = d < dims() ? dim_size(d) : 1;
    sizes[kRank - 1] = Product(kRank - 1, dims());
    return {elements, sizes};
  }

  const int64_t* Reshaped(const TensorShape& sizes, int rank) const {
    if (OPFORGE_UNLIKELY(sizes.dims() != rank || sizes.num_elements() != NumElements())) {
      detail::Throw(detail::Failure(
          OF_INVALID_ARGUMENT, "shaped() cannot see the shape %s as %s with rank %d",
          detail::ShapeText(abi_.shape).text, detail::ShapeText(sizes.abi()).text, rank));
    }
    return sizes.dim_sizes().data();
  }

  OF_Tensor abi_ = {};
};

static_assert(sizeof(Tensor) == sizeof(OF_Tensor) && sizeof(TensorShape) == sizeof(OF_Shape));

}  // namespace opforge

#endif  // OPFORGE_BASE_TENSOR_H_
