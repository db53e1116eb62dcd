// Making new tensors.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"

namespace opforge::aten {

Literal::Literal(std::initializer_list<Literal> rows) : sizes{static_cast<int64_t>(rows.size())} {
  if (rows.size() == 0) return;
  const Literal& first = *rows.begin();
  type = first.type;
  sizes.insert(sizes.end(), first.sizes.begin(), first.sizes.end());
  for (const Literal& row : rows) {
    TORCH_CHECK(row.sizes == first.sizes, "the rows of a tensor must have one shape");
    type = at::promoteTypes(type, row.type);
    numbers.insert(numbers.end(), row.numbers.begin(), row.numbers.end());
  }
}

}  // namespace opforge::aten

namespace at {

using namespace opforge::aten;

namespace {

// A CUDA device with no index stands for the GPU that the current call runs on.
Device Resolved(Device device) {
  if (!device.is_cuda()) return device.type();
  const CallScope* call = CallScope::Current();
  return !device.has_index() && call != nullptr && call->device().is_cuda() ? call->device()
                                                                            : device;
}

TensorOptions OrType(TensorOptions options, ScalarType type) {
  return options.has_dtype() ? options : options.dtype(type);
}

TensorOptions Inherited(TensorOptions options, In like) {
  return OrType(options.has_device() ? options : options.device(like.device()), like.scalar_type());
}

template <typename T>
Tensor Steps(T start, T step, int64_t count) {
  Tensor result = empty(count, dtype<T>());
  T* const elements = result.data_ptr<T>();
  for (int64_t i = 0; i < count; ++i) elements[i] = start + static_cast<T>(i) * step;
  return result;
}

}  // namespace

Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  const ScalarType type = options.dtype();
  TORCH_CHECK(elementSize(type) != 0,
              "a tensor needs a type, but one that is not defined has none");
  const Device device = Resolved(options.device());
  const int64_t bytes = Extent(sizes, strides) * static_cast<int64_t>(elementSize(type));
  const CallScope* call = CallScope::Current();
  std::shared_ptr<Storage> storage =
      call != nullptr && call->offer ? call->offer(bytes, device) : nullptr;
  return Tensor(View{storage ? storage : Allocate(bytes, device), sizes.vec(), strides.vec(), 0, 0,
                     type, device});
}

Tensor empty(IntArrayRef sizes, TensorOptions options, optional<MemoryFormat> format) {
  if (!format) format = options.memory_format_opt();
  if (format != MemoryFormat::ChannelsLast && format != MemoryFormat::ChannelsLast3d)
    return empty_strided(sizes, DenseStrides(sizes), options);
  const size_t rank = format == MemoryFormat::ChannelsLast ? 4 : 5;
  TORCH_CHECK(sizes.size() == rank, "this memory format needs ", rank,
              " dimensions, but the shape is ", sizes);
  Sizes moved = sizes.vec();
  std::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
  Sizes strides = DenseStrides(moved);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return empty_strided(sizes, strides, options);
}

Tensor empty_like(const Tensor& like, TensorOptions options, optional<MemoryFormat> format) {
  if (!format) format = options.memory_format_opt();
  options = Inherited(options, like);
  if (format && *format != MemoryFormat::Preserve) return empty(like.sizes(), options, format);
  if (like.is_non_overlapping_and_dense())
    return empty_strided(like.sizes(), like.strides(), options);
  if (std::count(like.strides().begin(), like.strides().end(), 0) != 0)
    return empty(like.sizes(), options);

  // The result is dense, and its dimensions have the same order in memory as those of `like`.
  Sizes order(like.dim()), strides(like.dim());
  std::iota(order.rbegin(), order.rend(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return like.stride(a) < like.stride(b); });
  int64_t stride = 1;
  for (const int64_t d : order) strides[d] = stride, stride *= like.size(d);
  return empty_strided(like.sizes(), strides, options);
}

Tensor Tensor::new_empty(IntArrayRef new_sizes, TensorOptions wanted) const {
  return empty(new_sizes, Inherited(wanted, *this));
}

Tensor full(IntArrayRef sizes, Scalar value, TensorOptions options) {
  return empty(sizes, OrType(options, UsualType(value.type()))).fill_(value);
}

Tensor full_like(const Tensor& like, Scalar value, TensorOptions options,
                 optional<MemoryFormat> format) {
  return empty_like(like, options, format).fill_(value);
}

Tensor arange(Scalar start, Scalar end, Scalar step, TensorOptions options) {
  const double count = std::ceil((end.toDouble() - start.toDouble()) / step.toDouble());
  TORCH_CHECK(count >= 0 && count < 0x1p62, "no range leads from ", start, " to ", end,
              " in steps of ", step);
  const auto size = static_cast<int64_t>(count);
  if (start.isIntegral(true) && end.isIntegral(true) && step.isIntegral(true))
    return Steps(start.toLong(), step.toLong(), size).to(OrType(options, kLong));
  return Steps(start.toDouble(), step.toDouble(), size).to(OrType(options, get_default_dtype()));
}

Tensor linspace(Scalar start, Scalar end, int64_t steps, TensorOptions options) {
  const double step =
      (end.toDouble() - start.toDouble()) / static_cast<double>(std::max<int64_t>(steps - 1, 1));
  const Tensor result = Steps(start.toDouble(), step, steps);
  if (steps > 1) result[-1] = end;
  return result.to(OrType(options, get_default_dtype()));
}

Tensor eye(int64_t rows, int64_t columns, TensorOptions options) {
  Tensor result = zeros({rows, columns}, options);
  result.diagonal().fill_(1);
  return result;
}

Tensor tensor(const Literal& numbers, TensorOptions options) {
  const Tensor result = empty(numbers.sizes, OrType(options, numbers.type).dtype());
  for (size_t i = 0; i < numbers.numbers.size(); ++i) {
#define OPFORGE_MATCH(T, Name, number, NAME) \
  if (result.scalar_type() == k##Name) result.data_ptr<T>()[i] = numbers.numbers[i].to##Name();
    OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_MATCH)
#undef OPFORGE_MATCH
  }
  return result.to(options.device());
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options) {
  const auto storage = std::make_shared<Storage>();
  storage->begin = static_cast<char*>(data);
  storage->bytes = Extent(sizes, strides) * static_cast<int64_t>(options.dtype().itemsize());
  storage->deleter = std::move(deleter);
  return Tensor(
      View{storage, sizes.vec(), strides.vec(), 0, 0, options.dtype(), Resolved(options.device())});
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  return from_blob(data, sizes, strides, nullptr, options);
}

Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options) {
  return from_blob(data, sizes, DenseStrides(sizes), std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options) {
  return from_blob(data, sizes, DenseStrides(sizes), options);
}

}  // namespace at

at::Tensor torch::tensor(const opforge::aten::Literal& numbers, TensorOptions options) {
  return at::tensor(numbers, options.has_dtype()
                                 ? options
                                 : options.dtype(opforge::aten::UsualType(numbers.type)));
}
