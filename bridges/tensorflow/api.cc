#include "bridges/tensorflow/api.h"

#include <dlfcn.h>

#include <memory>

#include "bridges/common/kernel.h"
#include "opforge/base/text_tensor.h"

// Only the leading fields of TF_Buffer are declared.
struct TF_Buffer {
  const void* data;
  size_t length;
};

namespace opforge::bridges::tf {
namespace {

void* Find(void* library, const char* name) {
  if (void* function = dlsym(library, name)) return function;
  throw Error(errors::Unimplemented("This TensorFlow lacks ", name,
                                    ", which OpForge needs from its C API. Install a newer one."));
}

TF_TString* StringAt(void* elements, size_t index) {
  return reinterpret_cast<TF_TString*>(static_cast<char*>(elements) + index * kStringSize);
}

}  // namespace

void Connect(void* library) {
  Api found;
#define OPFORGE_TF_FIND(name, ...) \
  found.name = reinterpret_cast<decltype(found.name)>(Find(library, "TF_" #name));
  OPFORGE_TF_FUNCTIONS(OPFORGE_TF_FIND, int32_t, int32_t)
#undef OPFORGE_TF_FIND
  api = found;
}

TSL_Status* ThreadStatus() {
  thread_local const std::unique_ptr<TSL_Status, void (*)(TSL_Status*)> status(api.NewStatus(),
                                                                               api.DeleteStatus);
  return status.get();
}

void CheckStatus(const TSL_Status* status) {
  const int32_t code = api.GetCode(status);
  if (code != OF_OK) detail::Throw(OF_NewStatus(code, ToAbi(api.Message(status))));
}

TSL_Status* ToTensorFlow(OF_Status* failure) {
  const Status status = Status::Adopt(failure);
  api.SetStatus(ThreadStatus(), status.code(), MessageOf(status).c_str());
  return ThreadStatus();
}

std::string TakeBytes(TF_Buffer* buffer) {
  const std::unique_ptr<TF_Buffer, void (*)(TF_Buffer*)> owner(buffer, api.DeleteBuffer);
  CheckStatus();
  return std::string(std::string_view(static_cast<const char*>(buffer->data), buffer->length));
}

void ReadTensor(const TF_Tensor* from, Tensor* tensor) {
  const int rank = api.NumDims(from);
  int64_t* sizes = SetRank(rank, tensor);
  for (int axis = 0; axis < rank; ++axis) sizes[axis] = api.Dim(from, axis);
  void* const elements = tensor->abi().data = api.TensorData(from);
  if (tensor->dtype() != DT_STRING) return;

  const size_t count = tensor->NumElements();
  auto* strings = static_cast<OF_String*>(OwnMemory(count * sizeof(OF_String), tensor));
  for (size_t i = 0; i < count; ++i) {
    const TF_TString* text = StringAt(elements, i);
    strings[i] = {api.StringGetDataPointer(text), api.StringGetSize(text)};
  }
}

void WriteStrings(const Tensor& strings, void* elements) {
  size_t index = 0;
  for (OF_String text : detail::AbiStrings(strings))
    api.StringCopy(StringAt(elements, index++), text.data, text.size);
}

}  // namespace opforge::bridges::tf
