// A tensor's handle, its layout and its elements.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "framework/compat/torch/aten/storage.h"

namespace at {

using namespace opforge::aten;

namespace {

template <typename T>
T Load(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  return value;
}

}  // namespace

Tensor::Tensor() = default;
Tensor::Tensor(View view) : view_(std::make_shared<View>(std::move(view))) {
  view_->count = multiply_integers(view_->sizes);
}
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;
Tensor& Tensor::operator=(const Tensor& other) & = default;
Tensor& Tensor::operator=(Tensor&& other) & noexcept = default;

View& Tensor::Undefined() {
  static View* const undefined = new View{nullptr, {0}, {1}};
  return *undefined;
}

void Tensor::FailDimension(int64_t d, int64_t rank) {
  AT_ERROR("Dimension out of range (expected to be in range of [", -rank, ", ", rank - 1,
           "], but got ", d, ")");
}

int64_t maybe_wrap_dim(int64_t dim, int64_t rank) {
  rank = std::max<int64_t>(rank, 1);
  TORCH_CHECK(dim >= -rank && dim < rank, "Dimension out of range (expected to be in range of [",
              -rank, ", ", rank - 1, "], but got ", dim, ")");
  return dim < 0 ? dim + rank : dim;
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::ChannelsLast)
    return dim() == 4 && permute({0, 2, 3, 1}).is_contiguous();
  if (format == MemoryFormat::ChannelsLast3d)
    return dim() == 5 && permute({0, 2, 3, 4, 1}).is_contiguous();
  const View& view = impl();
  for (int64_t d = dim(), dense = 1; d-- > 0; dense *= view.sizes[d]) {
    if (view.sizes[d] != 1 && view.strides[d] != dense) return view.count == 0;
  }
  return true;
}

bool Tensor::is_non_overlapping_and_dense() const {
  if (is_contiguous()) return true;
  Sizes order(dim());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int64_t a, int64_t b) { return stride(a) > stride(b); });
  return permute(order).is_contiguous();
}

MemoryFormat Tensor::suggest_memory_format() const {
  for (const MemoryFormat format :
       {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d}) {
    if (is_contiguous(format)) return format;
  }
  return MemoryFormat::Contiguous;
}

void* Tensor::data_ptr() const {
  TORCH_CHECK(defined(), "a tensor that is not defined has no elements");
  return is_meta() ? nullptr : view_->storage->begin + view_->offset * element_size();
}

void* Tensor::Elements(ScalarType type) const {
  TORCH_CHECK(scalar_type() == type, "expected scalar type ", type, " but found ", scalar_type());
  return data_ptr();
}

void Tensor::CheckRank(size_t rank) const {
  TORCH_CHECK(sizes().size() == rank, "TensorAccessor expected ", rank, " dims but tensor has ",
              dim());
}

Scalar Tensor::item() const {
  TORCH_CHECK(numel() == 1, "a Tensor with ", numel(), " elements cannot be converted to Scalar");
  complex<double> element;
  CopyBytes(&element, kCPU, data_ptr(), device(), element_size());
#define OPFORGE_MATCH(T, Name, number, NAME) \
  if (scalar_type() == k##Name) return Load<T>(&element);
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
  return {};
}

Tensor& Tensor::set_(In other) const {
  TORCH_CHECK(defined() && other.defined(), "set_ needs tensors that are defined");
  *view_ = other.impl();
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::Relayout(In view) const {
  View laid_out = view.impl();
  laid_out.history = impl().history;
  return set_(Tensor(std::move(laid_out)));
}

Tensor& Tensor::resize_(IntArrayRef new_sizes, optional<MemoryFormat> format) const {
  if (new_sizes == sizes() && !format) return const_cast<Tensor&>(*this);
  TORCH_CHECK(!requires_grad(), "cannot resize variables that require grad");
  BeginWrite(*this);
  const Tensor layout = empty(new_sizes, options().device(kMeta), format);
  const int64_t bytes = (storage_offset() + layout.numel()) * element_size();
  if (bytes > view_->storage->bytes) Reallocate(view_->storage.get(), bytes, device());
  return Relayout(ViewOf(*this, layout.sizes().vec(), layout.strides().vec(), storage_offset()));
}

MaybeOwned<Tensor> Tensor::expect_contiguous() const { return contiguous(); }

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (!tensor.defined()) return out << "[ Tensor (undefined) ]";
  const Tensor flat = tensor.is_meta() ? empty(0) : DenseOnCpu(tensor).flatten();
  const int64_t columns = tensor.dim() < 2 ? 1 : tensor.size(-1);
  for (int64_t i = 0; i < flat.numel(); ++i)
    out << flat[i].item() << ((i + 1) % columns == 0 ? '\n' : ' ');
  return out << "[ " << tensor.toString() << tensor.sizes() << " ]";
}

void checkAllSameType(CheckedFrom function, ArrayRef<TensorArg> tensors) {
  for (const TensorArg& other : tensors) {
    TORCH_CHECK(!other->defined() || other->type() == tensors[0]->type(), function, ": '",
                other.name, "' has type ", other->type(), ", but must have the same type as '",
                tensors[0].name, "', which is ", tensors[0]->type());
  }
}

void checkAllSameGPU(CheckedFrom function, ArrayRef<TensorArg> tensors) {
  for (const TensorArg& other : tensors)
    TORCH_CHECK(!other->defined() || other->is_cuda(), function, ": '", other.name,
                "' must be on the GPU");
}

void checkAllContiguous(CheckedFrom function, ArrayRef<TensorArg> tensors) {
  for (const TensorArg& other : tensors)
    TORCH_CHECK(other->is_contiguous(), function, ": '", other.name, "' must be contiguous");
}

void checkDim(CheckedFrom function, const TensorArg& tensor, int64_t rank) {
  TORCH_CHECK(tensor->dim() == rank, function, ": '", tensor.name, "' must have ", rank,
              " dimensions, but has ", tensor->dim());
}

void checkScalarType(CheckedFrom function, const TensorArg& tensor, ScalarType type) {
  TORCH_CHECK(tensor->scalar_type() == type, function, ": '", tensor.name, "' must have type ",
              type, ", but has type ", tensor->scalar_type());
}

}  // namespace at
