// Copying and filling, between any layouts, types and devices.

#include <algorithm>
#include <cstring>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace opforge::aten {
namespace {

struct Loop {
  int64_t count, to_stride, from_stride;
};

template <size_t kSize>
void CopyLoops(char* to, const char* from, const Loop* loop, const Loop* last) {
  const auto [count, to_stride, from_stride] = *loop;
  if (loop != last) {
    for (int64_t i = 0; i < count; ++i)
      CopyLoops<kSize>(to + i * to_stride * kSize, from + i * from_stride * kSize, loop + 1, last);
  } else if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * kSize);
  } else if (to_stride == 1 && from_stride == 0) {
    char element[kSize];
    std::memcpy(element, from, kSize);
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kSize, element, kSize);
  } else {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * to_stride * kSize, from + i * from_stride * kSize, kSize);
  }
}

// Both tensors must be on the CPU, and must have the same shape and type.
void CopyOnCpu(In to, In from) {
  std::vector<Loop> loops;
  for (int64_t d = 0; d < to.dim(); ++d) {
    if (to.size(d) != 1) loops.push_back({to.size(d), to.stride(d), from.stride(d)});
  }
  std::stable_sort(loops.begin(), loops.end(),
                   [](Loop a, Loop b) { return a.to_stride > b.to_stride; });
  for (size_t d = loops.size(); d-- > 1;) {
    const Loop inner = loops[d], outer = loops[d - 1];
    if (outer.to_stride != inner.count * inner.to_stride ||
        outer.from_stride != inner.count * inner.from_stride)
      continue;
    loops[d - 1] = {outer.count * inner.count, inner.to_stride, inner.from_stride};
    loops.erase(loops.begin() + static_cast<int64_t>(d));
  }
  if (loops.empty()) loops.push_back({1, 1, 1});
  const int64_t size = to.element_size();
  const auto copy = size == 1   ? CopyLoops<1>
                    : size == 2 ? CopyLoops<2>
                    : size == 4 ? CopyLoops<4>
                    : size == 8 ? CopyLoops<8>
                                : CopyLoops<16>;
  copy(static_cast<char*>(to.data_ptr()), static_cast<const char*>(from.data_ptr()), &loops.front(),
       &loops.back());
}

int64_t ExtentBytes(In tensor) {
  return Extent(tensor.sizes(), tensor.strides()) * tensor.element_size();
}

// Returns the tensor if it is on the CPU, or else a CPU copy that has the same strides and also
// holds the bytes in the gaps between the elements.
at::Tensor Staged(In tensor) {
  if (tensor.is_cpu()) return tensor;
  at::Tensor staged = at::empty_strided(tensor.sizes(), tensor.strides(), tensor.dtype());
  CopyBytes(staged.data_ptr(), at::kCPU, tensor.data_ptr(), tensor.device(), ExtentBytes(tensor));
  return staged;
}

bool MayOverlap(In a, In b) {
  const auto *first = static_cast<char*>(a.data_ptr()), *second = static_cast<char*>(b.data_ptr());
  return a.device() == b.device() && first < second + ExtentBytes(b) &&
         second < first + ExtentBytes(a);
}

// `from` must have the type of `to`, and a shape that can be expanded to the shape of `to`.
void Copy(In to, In from) {
  const at::Tensor expanded = from.expand(to.sizes());
  if (to.numel() == 0 || to.is_meta()) return;
  if (MayOverlap(to, from)) {
    if (to.data_ptr() != from.data_ptr() || to.strides() != expanded.strides())
      Copy(to, from.clone());
  } else if (to.is_contiguous() && expanded.is_contiguous()) {
    CopyBytes(to.data_ptr(), to.device(), from.data_ptr(), from.device(),
              static_cast<int64_t>(to.nbytes()));
  } else if (to.is_cpu()) {
    CopyOnCpu(to, Staged(expanded));
  } else if (to.is_contiguous() && from.numel() == 1) {
    Copy(to, CallStandard("BroadcastTo", from.to(to.device()), to.sizes(), to.scalar_type(), {},
                          at::tensor(to.sizes())));
  } else {
    const at::Tensor staged = Staged(to);
    CopyOnCpu(staged, Staged(expanded));
    CopyBytes(to.data_ptr(), to.device(), staged.data_ptr(), at::kCPU, ExtentBytes(to));
  }
}

void Store(const at::Scalar& number, In to) {
#define OPFORGE_MATCH(T, Name, ignored, NAME) \
  if (to.scalar_type() == at::k##Name) *to.data_ptr<T>() = number.to##Name();
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
}

// Returns `from` itself if it has the type, and else a dense tensor.
at::Tensor Cast(In from, at::ScalarType type) {
  if (from.scalar_type() == type) return from;
  // The standard Cast op saturates a float that is out of range, but PyTorch wraps it, so a cast to
  // a narrow integer goes through int64.
  const bool wraps =
      from.is_floating_point() && at::isIntegralType(type) && at::elementSize(type) < 4;
  return CallStandard("Cast", wraps ? Cast(from, at::kLong) : from, from.sizes(), type,
                      {{"DstT", ToDataType(type)}});
}

at::Tensor Unchanged(In gradient, const Tensors& /*saved*/, size_t /*input*/) { return gradient; }

}  // namespace

at::Tensor AsTensor(Operand operand, at::TensorOptions options) {
  if (operand.tensor != nullptr) return operand.tensor->to(options);
  TORCH_CHECK(operand.number, "a tensor or a number is needed, but nothing was given");
  const at::Tensor number = at::empty({}, options.dtype());
  Store(*operand.number, number);
  return number.to(options.device());
}

at::Tensor& StoreIn(In out, In result) {
  CheckFits(result.scalar_type(), out.scalar_type());
  return out.resize_(result.sizes()).copy_(result);
}

std::tuple<at::Tensor&, at::Tensor&> StoreIn(at::Tensor& values, at::Tensor& indices,
                                             const std::tuple<at::Tensor, at::Tensor>& result) {
  return {StoreIn(values, std::get<0>(result)), StoreIn(indices, std::get<1>(result))};
}

}  // namespace opforge::aten

namespace at {

using namespace opforge::aten;

Tensor& Tensor::copy_(In source, bool /*non_blocking*/) const {
  TORCH_CHECK(source.defined(), "a tensor that is not defined cannot be copied");
  Tensor from = source;
  while (from.dim() > dim() && from.size(0) == 1) from = from[0];
  for (int64_t d = 0; d < dim() && from.numel() > 1; ++d)
    TORCH_CHECK(stride(d) != 0 || size(d) < 2,
                "a tensor whose elements share memory cannot be written. Clone it first");
  BeginWrite(*this);
  {
    const NoGradGuard unrecorded;
    Copy(*this, Cast(from, scalar_type()));
  }
  if (Tape* tape = Tape::For({*this, from}))
    tape->Record(*this, from, {}, [](Tensors gradients) { return gradients; });
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::fill_(Operand value) const {
  const bool is_zero = value.number && value.number->isIntegral(true) && !value.number->toBool();
  if (is_zero && is_cuda() && is_non_overlapping_and_dense() && Tape::For(*this) == nullptr) {
    BeginWrite(*this);
    if (numel() != 0) Gpu()->clear(data_ptr(), nbytes(), CurrentStream());
    return const_cast<Tensor&>(*this);
  }
  TORCH_CHECK(value.tensor == nullptr || value.tensor->numel() == 1,
              "fill_ takes one number, but got the shape ", value.tensor->sizes());
  return copy_(value.tensor != nullptr ? *value.tensor : AsTensor(value, dtype()));
}

Tensor Tensor::clone(optional<MemoryFormat> format) const {
  return empty_like(*this, {}, format).copy_(*this);
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  return is_contiguous(format) ? *this : clone(format);
}

Tensor Tensor::to(TensorOptions wanted, bool /*non_blocking*/, bool copy,
                  optional<MemoryFormat> format) const {
  if (!format) format = wanted.memory_format_opt();
  const ScalarType type = wanted.has_dtype() ? wanted.dtype() : dtype();
  const bool stays =
      !wanted.has_device() || wanted.device() == device() ||
      (wanted.device().type() == device().type() && !(wanted.device().has_index() && is_cuda()));
  const bool keeps_layout = !format || *format == MemoryFormat::Preserve || is_contiguous(*format);
  if (stays && keeps_layout && type == scalar_type() && !copy) return *this;
  if (stays && !format && type != scalar_type() && is_contiguous())
    return Record(Cast(*this, type), *this, {}, Unchanged);
  return empty_like(*this, wanted, format).copy_(*this);
}

Tensor Tensor::BeforeUpdate() const {
  const CallScope* call = CallScope::Current();
  return call != nullptr && call->tape != nullptr && GradMode::is_enabled() ? clone() : *this;
}

Tensor& Tensor::Update(In result) const {
  CheckFits(result.scalar_type(), scalar_type());
  TORCH_CHECK(result.sizes() == sizes(), "output with shape ", sizes(),
              " doesn't match the broadcast shape ", result.sizes());
  return copy_(result);
}

}  // namespace at
