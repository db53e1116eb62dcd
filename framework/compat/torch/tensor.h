// at::Tensor: a handle on a strided view of reference-counted memory. Copies of a handle share the
// layout and the elements, while views share only the elements. As in PyTorch, `const` does not
// protect the elements.

#ifndef OPFORGE_COMPAT_TORCH_TENSOR_H_
#define OPFORGE_COMPAT_TORCH_TENSOR_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <tuple>
#include <vector>

#include "opforge/compat/torch/accessor.h"
#include "opforge/compat/torch/operations.h"
#include "opforge/compat/torch/options.h"

namespace at {
class Tensor;
namespace indexing {
class TensorIndex;
}
}  // namespace at

namespace opforge::aten {

struct History;
struct Storage;

// What the copies of one handle share.
struct View {
  std::shared_ptr<Storage> storage;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;  // The strides and `offset` count elements, not bytes.
  int64_t offset = 0;
  int64_t count = 0;
  at::ScalarType type = at::ScalarType::Undefined;
  at::Device device = at::kCPU;
  // Set for a detached view, which does not share the gradient of its storage.
  std::shared_ptr<History> history = nullptr;
};

// A borrowed tensor, a number, or nothing.
struct Operand {
  Operand(std::nullopt_t = std::nullopt) {}
  Operand(const at::Tensor& given) : tensor(&given) {}
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, at::Scalar>>>
  Operand(T given) : number(at::Scalar(given)) {}
  template <typename T>
  Operand(const std::optional<T>& given) : Operand(given ? Operand(*given) : Operand()) {}

  const at::Tensor* tensor = nullptr;
  std::optional<at::Scalar> number;
};

}  // namespace opforge::aten

namespace at {

using TensorList = ArrayRef<Tensor>;
using ITensorListRef = TensorList;

class Tensor {
  using In = const Tensor&;
  using MaybeType = optional<ScalarType>;
  using Tensors = std::vector<Tensor>;
  using Operand = opforge::aten::Operand;
  using Indices = std::initializer_list<indexing::TensorIndex>;

 public:
  // A tensor that is not defined().
  Tensor();
  explicit Tensor(opforge::aten::View view);
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  ~Tensor();

  // Assigning to a variable changes the handle. Assigning to a temporary, as in t[i] = x, copies
  // the elements.
  Tensor& operator=(const Tensor& other) &;
  Tensor& operator=(Tensor&& other) & noexcept;
  Tensor& operator=(const Tensor& other) && { return copy_(other); }
  Tensor& operator=(Tensor&& other) && { return copy_(other); }
  Tensor& operator=(const Scalar& value) && { return fill_(value); }

  bool defined() const { return view_ != nullptr; }
  void reset() { view_.reset(); }
  bool is_same(In other) const { return view_ == other.view_; }
  bool is_alias_of(In other) const { return impl().storage == other.impl().storage; }
  opforge::aten::View& impl() const { return C10_LIKELY(defined()) ? *view_ : Undefined(); }

  // Shape and layout.

  IntArrayRef sizes() const { return impl().sizes; }
  IntArrayRef strides() const { return impl().strides; }
  int64_t dim() const { return static_cast<int64_t>(impl().sizes.size()); }
  int64_t ndimension() const { return dim(); }
  int64_t size(int64_t d) const { return At(impl().sizes, d); }
  int64_t stride(int64_t d) const { return At(impl().strides, d); }
  int64_t numel() const { return impl().count; }
  int64_t storage_offset() const { return impl().offset; }
  SymIntArrayRef sym_sizes() const { return sizes(); }
  SymInt sym_size(int64_t d) const { return size(d); }
  SymInt sym_stride(int64_t d) const { return stride(d); }
  SymInt sym_numel() const { return numel(); }
  bool is_same_size(In other) const { return sizes() == other.sizes(); }
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  bool is_non_overlapping_and_dense() const;
  MemoryFormat suggest_memory_format() const;
  Layout layout() const { return kStrided; }
  bool is_sparse() const { return false; }
  bool is_quantized() const { return false; }

  // Type and device.

  ScalarType scalar_type() const { return impl().type; }
  TypeMeta dtype() const { return TypeMeta(scalar_type()); }
  int64_t element_size() const { return static_cast<int64_t>(elementSize(scalar_type())); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * itemsize(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }
  Device device() const { return impl().device; }
  int64_t get_device() const { return device().index(); }
  DeviceIndex get_device_index() const { return device().index(); }
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_meta() const { return device().is_meta(); }
  bool is_mps() const { return false; }
  bool is_pinned() const { return false; }
  bool is_xpu() const { return false; }
  TensorOptions options() const { return TensorOptions(scalar_type()).device(device()); }
  Type type() const { return {device(), scalar_type()}; }
  std::string toString() const { return type().toString(); }

  // Elements. Asking for the wrong type is an error.

  void* data_ptr() const;
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <typename T>
  T* data_ptr() const {
    return static_cast<T*>(Elements(CppTypeToScalarType<std::remove_const_t<T>>::value));
  }
  template <typename T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <typename T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  template <typename T>
  T* data() const {
    return data_ptr<T>();
  }
  Scalar item() const;
  template <typename T>
  T item() const {
    return item().to<T>();
  }
  bool is_nonzero() const { return item<bool>(); }

  template <typename T, size_t kRank>
  TensorAccessor<T, kRank> accessor() const {
    CheckRank(kRank);
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
            typename Index = int64_t>
  GenericPackedTensorAccessor<T, kRank, Traits, Index> generic_packed_accessor() const {
    CheckRank(kRank);
    TORCH_CHECK(sizeof(Index) >= sizeof(int64_t) || numel() <= INT32_MAX,
                "the tensor is too large for 32-bit indices: use packed_accessor64");
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits,
            typename Index = int64_t>
  auto packed_accessor() const {
    return generic_packed_accessor<T, kRank, Traits, Index>();
  }
  template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
  auto packed_accessor32() const {
    return generic_packed_accessor<T, kRank, Traits, int32_t>();
  }
  template <typename T, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
  auto packed_accessor64() const {
    return generic_packed_accessor<T, kRank, Traits, int64_t>();
  }

  // Indexing.

  Tensor operator[](int64_t index) const { return select(0, index); }
  Tensor operator[](In index) const;
  Tensor index(Indices indices) const;
  Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
  Tensor& index_put_(Indices indices, Operand value, bool accumulate = false) const;
  Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, Operand value,
                     bool accumulate = false) const;

  // Conversions. Each returns the tensor itself if nothing has to change.

  Tensor to(TensorOptions options, bool non_blocking = false, bool copy = false,
            optional<MemoryFormat> format = {}) const;
  Tensor to(Device device, ScalarType type, bool non_blocking = false, bool copy = false) const {
    return to(TensorOptions(type).device(device), non_blocking, copy);
  }
  Tensor to(In like, bool non_blocking = false, bool copy = false) const {
    return to(like.options(), non_blocking, copy);
  }
  Tensor toType(TensorOptions type) const { return to(type); }
  Tensor type_as(In like) const { return to(like); }
  Tensor cpu() const { return to(kCPU); }
  Tensor cuda() const { return to(kCUDA); }
  Tensor pin_memory() const { return *this; }
  MaybeOwned<Tensor> expect_contiguous() const;

  // New tensors with this one's type and device.

  Tensor new_empty(IntArrayRef sizes, TensorOptions options = {}) const;
  Tensor new_full(IntArrayRef sizes, Scalar value, TensorOptions options = {}) const {
    return new_empty(sizes, options).fill_(value);
  }
  Tensor new_zeros(IntArrayRef sizes, TensorOptions options = {}) const {
    return new_full(sizes, 0, options);
  }
  Tensor new_ones(IntArrayRef sizes, TensorOptions options = {}) const {
    return new_full(sizes, 1, options);
  }
  Tensor new_empty_symint(IntArrayRef sizes, TensorOptions options = {}) const {
    return new_empty(sizes, options);
  }
  Tensor new_zeros_symint(IntArrayRef sizes, TensorOptions options = {}) const {
    return new_zeros(sizes, options);
  }

  // In-place operations. A change of shape is visible through every copy of the handle.

  Tensor& copy_(In source, bool non_blocking = false) const;
  Tensor& fill_(Operand value) const;
  Tensor& zero_() const { return fill_(0); }
  Tensor& uniform_(double low = 0, double high = 1) const;
  Tensor& normal_(double mean = 0, double deviation = 1) const;
  Tensor& bernoulli_(double probability = 0.5) const;
  Tensor& random_(int64_t low, int64_t high) const;
  Tensor& random_(int64_t high) const { return random_(0, high); }
  Tensor& resize_(IntArrayRef sizes, optional<MemoryFormat> format = {}) const;
  Tensor& resize_as_(In other) const { return resize_(other.sizes()); }
  Tensor& set_(In other) const;
  Tensor& squeeze_() const { return Relayout(squeeze()); }
  Tensor& squeeze_(int64_t d) const { return Relayout(squeeze(d)); }
  Tensor& unsqueeze_(int64_t d) const { return Relayout(unsqueeze(d)); }
  Tensor& transpose_(int64_t a, int64_t b) const { return Relayout(transpose(a, b)); }
  Tensor& t_() const { return Relayout(t()); }
  Tensor& operator+=(Operand other) const { return add_(other); }
  Tensor& operator-=(Operand other) const { return sub_(other); }
  Tensor& operator*=(Operand other) const { return mul_(other); }
  Tensor& operator/=(Operand other) const { return div_(other); }
  Tensor& operator&=(Operand other) const { return bitwise_and_(other); }
  Tensor& operator|=(Operand other) const { return bitwise_or_(other); }
  Tensor& operator^=(Operand other) const { return bitwise_xor_(other); }

  // Gradients.

  bool requires_grad() const;
  bool is_variable() const { return true; }
  Tensor data() const { return detach(); }
  Tensor variable_data() const { return detach(); }
  Tensor& detach_() const { return set_(detach()); }

  // The methods from the table in operations.h, and a few that do not fit its rows.

  bool equal(In other) const;
  bool allclose(In other, double relative = 1e-5, double absolute = 1e-8) const;
  Tensor multinomial(int64_t count, bool replacement = false) const;
  Tensor std(bool unbiased = true) const { return var(unbiased).sqrt(); }
  Tensor std(int d) const { return var(d).sqrt(); }
  Tensor std(IntArrayRef dims, bool unbiased, bool keep = false) const {
    return var(dims, unbiased, keep).sqrt();
  }

#define OPFORGE_VIEW(Result, name, parameters, arguments) Result name parameters const;
#define OPFORGE_NEW(name, parameters, arguments) Tensor name parameters const;
#define OPFORGE_PAIR(name, parameters, arguments) std::tuple<Tensor, Tensor> name parameters const;
#define OPFORGE_UPDATE(name, parameters, arguments) \
  Tensor name parameters const;                     \
  Tensor& name##_ parameters const { return Update(BeforeUpdate().name arguments); }
  OPFORGE_FOR_EACH_OPERATION
#undef OPFORGE_VIEW
#undef OPFORGE_NEW
#undef OPFORGE_PAIR
#undef OPFORGE_UPDATE

 private:
  static opforge::aten::View& Undefined();
  [[noreturn]] static void FailDimension(int64_t d, int64_t rank);
  static int64_t At(const std::vector<int64_t>& values, int64_t d) {
    const auto rank = static_cast<int64_t>(values.size());
    if (C10_UNLIKELY(d < -rank || d >= rank)) FailDimension(d, rank);
    return values[d < 0 ? d + rank : d];
  }
  void* Elements(ScalarType type) const;
  // Gives this tensor the layout of `view`, which must have the same storage. This tensor keeps its
  // autograd history.
  Tensor& Relayout(In view) const;
  void CheckRank(size_t rank) const;
  // An operation in place computes its result from BeforeUpdate(), which is a copy if a gradient
  // may need the old values, and then stores the result with Update().
  Tensor BeforeUpdate() const;
  Tensor& Update(In result) const;

  std::shared_ptr<opforge::aten::View> view_;
};

using TensorBase = Tensor;

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace at

#endif  // OPFORGE_COMPAT_TORCH_TENSOR_H_
