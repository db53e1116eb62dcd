#include "bridges/torch/shim/shim.h"

#include <dlfcn.h>

#include <algorithm>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/foreign_types.h"

namespace opforge::bridges::torch {
namespace {

constexpr char kLibrary[] = "libtorch_cpu.so";

int32_t FindConstant(const std::string& name) {
  return reinterpret_cast<int32_t (*)()>(FindSymbol(kLibrary, ("aoti_torch_" + name).c_str()))();
}

}  // namespace

void* FindSymbol(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  if (handle == nullptr)
    throw Error(errors::FailedPrecondition("This process has not loaded PyTorch's ", library, "."));
  if (void* symbol = dlsym(handle, name)) return symbol;
  throw Error(errors::Unimplemented("This PyTorch's ", library, " lacks ", name,
                                    ". OpForge is tested with PyTorch 2.10 to 2.16."));
}

void Connect() {
  static const Shim found = [] {
    Shim made;
#define OPFORGE_FIND(prefix, name, ...) \
  made.name = reinterpret_cast<decltype(made.name)>(FindSymbol(kLibrary, #prefix #name));
    OPFORGE_TORCH_FUNCTIONS(OPFORGE_FIND)
    OPFORGE_FIND(aoti_torch_, grad_mode_is_enabled)
#undef OPFORGE_FIND
    made.cpu = FindConstant("device_type_cpu");
    made.strided = FindConstant("layout_strided");
    std::fill(std::begin(made.dtypes), std::end(made.dtypes), -1);
    for (const detail::ForeignType& type : detail::kForeignTypes) {
      if (!detail::IsText(type.dtype))
        made.dtypes[type.dtype] = FindConstant(StrCat("dtype_", type.numpy));
    }
    return shim = made;
  }();
  static_cast<void>(found);
}

void Check(int32_t result) {
  if (result != 0) throw Error(errors::InvalidArgument("PyTorch cannot read or copy the tensor"));
}

DataType FromTorchType(int32_t dtype) {
  const int32_t* found = std::find(std::begin(shim.dtypes), std::end(shim.dtypes), dtype);
  return found == std::end(shim.dtypes) ? DT_INVALID : static_cast<DataType>(found - shim.dtypes);
}

}  // namespace opforge::bridges::torch
