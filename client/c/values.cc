#include "client/c/handles.h"
#include "framework/host/tensors.h"

using namespace opforge;
using namespace opforge::c_api;

const char* OF_Version() { return OPFORGE_VERSION; }

OF_Status* OF_NewStatus(int32_t code, OF_String message) {
  return Status(static_cast<error::Code>(code), View(message)).Release();
}

void OF_DeleteStatus(OF_Status* status) { Status::Adopt(status); }

const char* OF_DataTypeName(int32_t dtype) {
  return detail::IsValidType(dtype) ? detail::RowOf(dtype).name : nullptr;
}

OF_Status* OF_AllocateTensor(int32_t dtype, const int64_t* dims, int32_t rank, OF_Tensor* tensor) {
  return Guard([&] {
    Required(tensor, "tensor") = {};
    return host::AllocateTensor(dtype, TensorShape(Array(dims, rank, "dims")).abi(), tensor);
  });
}

void OF_ReleaseTensor(OF_Tensor* tensor) {
  if (tensor == nullptr) return;
  host::ClearTensor(tensor);
  *tensor = {};
}
