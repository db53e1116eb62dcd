// Calls an FFI handler as XLA does on a GPU, for an op with one input and one output of floats.

#include <cstdint>
#include <cstdio>

#include "xla/ffi/api/c_api.h"

namespace {

struct Place {
  void* stream;
  int32_t ordinal;
};

Place& PlaceOf(XLA_FFI_ExecutionContext* context) { return *reinterpret_cast<Place*>(context); }

}  // namespace

// Gives whether it has succeeded.
extern "C" [[gnu::visibility("default")]] bool CallOnGpu(XLA_FFI_Handler* handler,
                                                         int64_t* description, size_t words,
                                                         void* x, void* y, int64_t count,
                                                         void* stream, int32_t ordinal) {
  XLA_FFI_Api api = {};
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* args) -> XLA_FFI_Error* {
    args->stream = PlaceOf(args->ctx).stream;
    return nullptr;
  };
  api.XLA_FFI_DeviceOrdinal_Get = [](XLA_FFI_DeviceOrdinal_Get_Args* args) -> XLA_FFI_Error* {
    args->device_ordinal = PlaceOf(args->ctx).ordinal;
    return nullptr;
  };
  api.XLA_FFI_Error_Create = [](XLA_FFI_Error_Create_Args* args) {
    std::fprintf(stderr, "%s\n", args->message);
    return reinterpret_cast<XLA_FFI_Error*>(args);
  };
  XLA_FFI_Buffer input = {XLA_FFI_Buffer_STRUCT_SIZE, nullptr, XLA_FFI_DataType_F32, x, 1, &count};
  XLA_FFI_Buffer output = input;
  output.data = y;
  XLA_FFI_Array use = {XLA_FFI_DataType_S64, words, description};
  XLA_FFI_AttrType type = XLA_FFI_AttrType_ARRAY;
  void *inputs = &input, *outputs = &output, *attrs = &use;
  Place place = {stream, ordinal};

  XLA_FFI_CallFrame call = {};
  call.api = &api;
  call.ctx = reinterpret_cast<XLA_FFI_ExecutionContext*>(&place);
  call.args.size = call.rets.size = call.attrs.size = 1;
  call.args.args = &inputs;
  call.rets.rets = &outputs;
  call.attrs.types = &type;
  call.attrs.attrs = &attrs;
  return handler(&call) == nullptr;
}
