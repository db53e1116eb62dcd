// The free functions on tensors: those from the table in operations.h, the factories, and the
// operators.

#ifndef OPFORGE_COMPAT_TORCH_FUNCTIONS_H_
#define OPFORGE_COMPAT_TORCH_FUNCTIONS_H_

#include <functional>
#include <initializer_list>
#include <vector>

#include "opforge/compat/torch/tensor.h"

namespace opforge::aten {

// Stores the result of an `_out` function in `out`, which is resized if its shape differs.
at::Tensor& StoreIn(const at::Tensor& out, const at::Tensor& result);
std::tuple<at::Tensor&, at::Tensor&> StoreIn(at::Tensor& values, at::Tensor& indices,
                                             const std::tuple<at::Tensor, at::Tensor>& result);

// The numbers that a tensor is made from, in nested braces or in an array.
struct Literal {
  template <typename T, typename = decltype(at::CppTypeToScalarType<T>::value)>
  Literal(T number) : type(at::CppTypeToScalarType<T>::value), numbers{at::Scalar(number)} {}
  template <typename List, typename T = typename List::value_type,
            typename = decltype(List().size())>
  Literal(const List& list)
      : type(at::CppTypeToScalarType<T>::value),
        sizes{static_cast<int64_t>(list.size())},
        numbers(list.begin(), list.end()) {}
  Literal(std::initializer_list<Literal> rows);

  at::ScalarType type = at::kFloat;
  std::vector<int64_t> sizes;
  std::vector<at::Scalar> numbers;
};

// The type aliases that the table uses stay in this namespace, where they cannot clash with an
// extension's own names.
namespace table {

using namespace ::at;
using at::Tensor;
using In = const Tensor&;
using MaybeType = optional<ScalarType>;
using Tensors = std::vector<Tensor>;

#define OPFORGE_VIEW(Result, name, parameters, arguments) \
  inline Result name(In self OPFORGE_AND parameters) { return self.name arguments; }
#define OPFORGE_NEW(name, parameters, arguments)                      \
  OPFORGE_VIEW(Tensor, name, parameters, arguments)                   \
  inline Tensor& name##_out(In out, In self OPFORGE_AND parameters) { \
    return StoreIn(out, self.name arguments);                         \
  }
#define OPFORGE_UPDATE(name, parameters, arguments) \
  OPFORGE_NEW(name, parameters, arguments)          \
  OPFORGE_VIEW(Tensor&, name##_, parameters, arguments)
#define OPFORGE_PAIR(name, parameters, arguments)                                           \
  inline auto name(In self OPFORGE_AND parameters) { return self.name arguments; }          \
  inline auto name##_out(Tensor& values, Tensor& indices, In self OPFORGE_AND parameters) { \
    return StoreIn(values, indices, self.name arguments);                                   \
  }
OPFORGE_FOR_EACH_OPERATION
#undef OPFORGE_VIEW
#undef OPFORGE_NEW
#undef OPFORGE_UPDATE
#undef OPFORGE_PAIR

}  // namespace table
}  // namespace opforge::aten

namespace at {

#define OPFORGE_VIEW(Result, name, ...) using opforge::aten::table::name;
#define OPFORGE_NEW(name, ...) using opforge::aten::table::name, opforge::aten::table::name##_out;
#define OPFORGE_UPDATE(name, ...) OPFORGE_NEW(name, ) using opforge::aten::table::name##_;
#define OPFORGE_PAIR OPFORGE_NEW
OPFORGE_FOR_EACH_OPERATION
#undef OPFORGE_VIEW
#undef OPFORGE_NEW
#undef OPFORGE_UPDATE
#undef OPFORGE_PAIR

// Factories.

Tensor empty(IntArrayRef sizes, TensorOptions options = {}, optional<MemoryFormat> format = {});
Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});
Tensor empty_like(const Tensor& like, TensorOptions options = {},
                  optional<MemoryFormat> format = {});
Tensor full(IntArrayRef sizes, Scalar value, TensorOptions options = {});
Tensor full_like(const Tensor& like, Scalar value, TensorOptions options = {},
                 optional<MemoryFormat> format = {});

#define OPFORGE_DEFINE_FACTORY(name, fill)                                              \
  inline Tensor name(IntArrayRef sizes, TensorOptions options = {}) {                   \
    return empty(sizes, options).fill;                                                  \
  }                                                                                     \
  inline Tensor name(const Type& type, IntArrayRef sizes) { return name(sizes, type); } \
  inline Tensor name##_symint(IntArrayRef sizes, TensorOptions options = {}) {          \
    return name(sizes, options);                                                        \
  }                                                                                     \
  inline Tensor name##_like(const Tensor& like, TensorOptions options = {},             \
                            optional<MemoryFormat> format = {}) {                       \
    return empty_like(like, options, format).fill;                                      \
  }
OPFORGE_DEFINE_FACTORY(zeros, zero_())
OPFORGE_DEFINE_FACTORY(ones, fill_(1))
OPFORGE_DEFINE_FACTORY(rand, uniform_())
OPFORGE_DEFINE_FACTORY(randn, normal_())
#undef OPFORGE_DEFINE_FACTORY

inline Tensor empty_symint(IntArrayRef sizes, TensorOptions options = {}) {
  return empty(sizes, options);
}
inline Tensor scalar_tensor(Scalar value, TensorOptions options = {}) {
  return empty({}, options).fill_(value);
}
Tensor arange(Scalar start, Scalar end, Scalar step, TensorOptions options = {});
inline Tensor arange(Scalar start, Scalar end, TensorOptions options = {}) {
  return arange(start, end, 1, options);
}
inline Tensor arange(Scalar end, TensorOptions options = {}) { return arange(0, end, 1, options); }
Tensor linspace(Scalar start, Scalar end, int64_t steps, TensorOptions options = {});
Tensor eye(int64_t rows, int64_t columns, TensorOptions options = {});
inline Tensor eye(int64_t size, TensorOptions options = {}) { return eye(size, size, options); }
Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, TensorOptions options = {});
inline Tensor randint(int64_t high, IntArrayRef sizes, TensorOptions options = {}) {
  return randint(0, high, sizes, options);
}
Tensor randperm(int64_t count, TensorOptions options = {});
// Unlike torch::tensor, this function keeps the C++ type of the numbers.
Tensor tensor(const opforge::aten::Literal& numbers, TensorOptions options = {});

// Borrows the memory. `deleter` is called when the last view of it has gone.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options = {});

// Functions that are not methods.

Tensor cat(TensorList tensors, int64_t dim = 0);
Tensor stack(TensorList tensors, int64_t dim = 0);
Tensor hstack(TensorList tensors);
Tensor vstack(TensorList tensors);
Tensor where(const Tensor& condition, opforge::aten::Operand a, opforge::aten::Operand b);
std::vector<Tensor> where(const Tensor& condition);
std::vector<Tensor> meshgrid(TensorList axes, string_view indexing = "ij");
inline Tensor concat(TensorList tensors, int64_t dim = 0) { return cat(tensors, dim); }
Tensor pow(Scalar base, const Tensor& exponent);
Tensor linear(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias = {});
Tensor view_as_real(const Tensor& self);
Tensor view_as_complex(const Tensor& self);
ScalarType result_type(opforge::aten::Operand a, opforge::aten::Operand b);
std::vector<int64_t> infer_size(IntArrayRef a, IntArrayRef b);
int64_t maybe_wrap_dim(int64_t dim, int64_t rank);
inline Tensor real(const Tensor& self) {
  return self.is_complex() ? view_as_real(self).select(-1, 0) : self;
}
inline Tensor imag(const Tensor& self) { return view_as_real(self).select(-1, 1); }
inline bool equal(const Tensor& a, const Tensor& b) { return a.equal(b); }
inline bool allclose(const Tensor& a, const Tensor& b, double relative = 1e-5,
                     double absolute = 1e-8) {
  return a.allclose(b, relative, absolute);
}
inline bool is_floating_point(const Tensor& self) { return self.is_floating_point(); }
inline int64_t numel(const Tensor& self) { return self.numel(); }
inline int64_t size(const Tensor& self, int64_t dim) { return self.size(dim); }
inline Tensor& zero_(const Tensor& self) { return self.zero_(); }
inline Tensor& fill_(const Tensor& self, opforge::aten::Operand value) { return self.fill_(value); }
inline Tensor multinomial(const Tensor& weights, int64_t count, bool replacement = false) {
  return weights.multinomial(count, replacement);
}
inline optional<Device> device_of(const Tensor& self) { return self.device(); }

#define OPFORGE_DEFINE_OPERATOR(op, name)                                                    \
  inline Tensor operator op(const Tensor& a, opforge::aten::Operand b) { return a.name(b); } \
  Tensor operator op(Scalar a, const Tensor& b);
OPFORGE_FOR_EACH_OPERATOR(OPFORGE_DEFINE_OPERATOR)
#undef OPFORGE_DEFINE_OPERATOR
inline Tensor operator-(const Tensor& a) { return a.neg(); }
inline Tensor operator~(const Tensor& a) { return a.bitwise_not(); }

// Checks of arguments, from ATen/TensorUtils.h.

using CheckedFrom = const char*;
struct TensorArg {
  TensorArg(const Tensor& given, const char* called, int position)
      : tensor(given), name(called), pos(position) {}
  const Tensor* operator->() const { return &tensor; }
  const Tensor& operator*() const { return tensor; }

  Tensor tensor;
  const char* name;
  int pos;
};
void checkAllSameType(CheckedFrom function, ArrayRef<TensorArg> tensors);
void checkAllSameGPU(CheckedFrom function, ArrayRef<TensorArg> tensors);
void checkAllContiguous(CheckedFrom function, ArrayRef<TensorArg> tensors);
void checkDim(CheckedFrom function, const TensorArg& tensor, int64_t rank);
void checkScalarType(CheckedFrom function, const TensorArg& tensor, ScalarType type);
inline void checkSameType(CheckedFrom function, const TensorArg& a, const TensorArg& b) {
  checkAllSameType(function, {a, b});
}
inline void checkSameGPU(CheckedFrom function, const TensorArg& a, const TensorArg& b) {
  checkAllSameGPU(function, {a, b});
}
inline void checkContiguous(CheckedFrom function, const TensorArg& tensor) {
  checkAllContiguous(function, tensor);
}

// A kernel calls alertNotDeterministic to report that it sums in no fixed order. OpForge ignores
// the report.
struct Context {
  static void alertNotDeterministic(string_view /*kernel*/) {}
};
inline Context globalContext() { return {}; }

namespace autocast {
// Returns the low-precision type of the `torch.autocast` block around the call.
ScalarType get_autocast_dtype(DeviceType device);
inline ScalarType get_autocast_gpu_dtype() { return get_autocast_dtype(kCUDA); }
inline ScalarType get_autocast_cpu_dtype() { return get_autocast_dtype(kCPU); }

// Casts a floating-point tensor that is on the device, unless it is a double.
inline Tensor cached_cast(ScalarType type, const Tensor& tensor, DeviceType device = kCUDA) {
  const bool is_eligible = tensor.defined() && tensor.is_floating_point() &&
                           tensor.scalar_type() != kDouble && tensor.device().type() == device;
  return is_eligible ? tensor.to(type) : tensor;
}
}  // namespace autocast

namespace fft {
#define OPFORGE_DECLARE_TRANSFORM(name)                                                 \
  Tensor name##n(const Tensor& self, OptionalIntArrayRef sizes = {},                    \
                 OptionalIntArrayRef dims = {}, optional<string_view> norm = {});       \
  inline Tensor name(const Tensor& self, optional<int64_t> size = {}, int64_t dim = -1, \
                     optional<string_view> norm = {}) {                                 \
    return name##n(self, IntArrayRef(size.value_or(-1)), IntArrayRef(dim), norm);       \
  }
OPFORGE_DECLARE_TRANSFORM(fft)
OPFORGE_DECLARE_TRANSFORM(ifft)
OPFORGE_DECLARE_TRANSFORM(rfft)
OPFORGE_DECLARE_TRANSFORM(irfft)
#undef OPFORGE_DECLARE_TRANSFORM
}  // namespace fft

}  // namespace at

namespace torch {
// Integers become int64, and real numbers float32.
Tensor tensor(const opforge::aten::Literal& numbers, TensorOptions options = {});
}  // namespace torch

#define TORCH_CHECK_TENSOR_ALL(condition, ...) \
  TORCH_CHECK((condition).all().item<bool>(), __VA_ARGS__)

#endif  // OPFORGE_COMPAT_TORCH_FUNCTIONS_H_
