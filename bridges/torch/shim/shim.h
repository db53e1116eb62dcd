// PyTorch's stable C functions, which are looked up in the process. So nothing is compiled against
// libtorch, and a PyTorch upgrade needs no rebuild.

#ifndef OPFORGE_BRIDGES_TORCH_SHIM_SHIM_H_
#define OPFORGE_BRIDGES_TORCH_SHIM_SHIM_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "opforge/base/data_type.h"

namespace opforge::bridges::torch {

struct TorchTensor;  // An owning handle to a tensor.
struct TorchLibrary;
struct TorchList;
struct TorchString;

// An argument or a result of a boxed kernel: a number, or a pointer that its receiver owns.
using Boxed = uint64_t;
using BoxedKernel = void (*)(Boxed* stack, uint64_t num_arguments, uint64_t num_results);

// Each function returns 0 on success.
#define OPFORGE_TORCH_FUNCTIONS(X)                                                             \
  X(aoti_torch_, copy_, TorchTensor*, TorchTensor*, int32_t)                                   \
  X(aoti_torch_, delete_tensor_object, TorchTensor*)                                           \
  X(aoti_torch_, empty_strided, int64_t, const int64_t*, const int64_t*, int32_t, int32_t,     \
    int32_t, TorchTensor**)                                                                    \
  X(aoti_torch_, get_device_type, TorchTensor*, int32_t*)                                      \
  X(aoti_torch_, get_dim, TorchTensor*, int64_t*)                                              \
  X(aoti_torch_, get_dtype, TorchTensor*, int32_t*)                                            \
  X(aoti_torch_, get_layout, TorchTensor*, int32_t*)                                           \
  X(aoti_torch_, get_sizes, TorchTensor*, int64_t**)                                           \
  X(aoti_torch_, get_strides, TorchTensor*, int64_t**)                                         \
  X(aoti_torch_, library_def, TorchLibrary*, const char*)                                      \
  X(aoti_torch_, library_init_fragment, const char*, const char*, uint32_t, TorchLibrary**)    \
  X(aoti_torch_, library_init_impl, const char*, const char*, const char*, uint32_t,           \
    TorchLibrary**)                                                                            \
  X(aoti_torch_, new_tensor_handle, TorchTensor*, TorchTensor**)                               \
  X(torch_, delete_list, TorchList*)                                                           \
  X(torch_, delete_string, TorchString*)                                                       \
  X(torch_, get_const_data_ptr, TorchTensor*, void**)                                          \
  X(torch_, get_mutable_data_ptr, TorchTensor*, void**)                                        \
  X(torch_, get_num_threads, uint32_t*)                                                        \
  X(torch_, library_impl, TorchLibrary*, const char*, BoxedKernel, uint64_t)                   \
  X(torch_, list_get_item, TorchList*, size_t, Boxed*)                                         \
  X(torch_, list_push_back, TorchList*, Boxed)                                                 \
  X(torch_, list_size, TorchList*, size_t*)                                                    \
  X(torch_, new_list_reserve_size, size_t, TorchList**)                                        \
  X(torch_, parallel_for, int64_t, int64_t, int64_t, void (*)(int64_t, int64_t, void*), void*) \
  X(torch_, string_c_str, TorchString*, const char**)                                          \
  X(torch_, string_length, TorchString*, size_t*)

// The release whose layout of boxed values this code knows: 2.10.
inline constexpr uint64_t kShimVersion = uint64_t{2} << 56 | uint64_t{10} << 48;

struct Shim {
#define OPFORGE_DECLARE(prefix, name, ...) int32_t (*name)(__VA_ARGS__);
  OPFORGE_TORCH_FUNCTIONS(OPFORGE_DECLARE)
#undef OPFORGE_DECLARE
  bool (*grad_mode_is_enabled)();

  // PyTorch's numbers for the CPU, the strided layout and each type. A type that it lacks has -1.
  int32_t cpu, strided;
  int32_t dtypes[detail::kNumDataTypes];
};

// Filled by Connect.
inline Shim shim;

// Throws an Error unless the process has loaded PyTorch 2.10 or later. It may be called again.
void Connect();

// Returns the address of a symbol of one of PyTorch's libraries, or throws an Error that names it.
void* FindSymbol(const char* library, const char* name);

// Throws an Error if a function of the shim has failed.
void Check(int32_t result);

// Converts PyTorch's type number. Returns DT_INVALID for a type that OpForge lacks.
DataType FromTorchType(int32_t dtype);

struct DeleteTensor {
  void operator()(TorchTensor* tensor) const { shim.delete_tensor_object(tensor); }
};
using OwnedTensor = std::unique_ptr<TorchTensor, DeleteTensor>;

}  // namespace opforge::bridges::torch

#endif  // OPFORGE_BRIDGES_TORCH_SHIM_SHIM_H_
