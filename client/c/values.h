// The C API: statuses and tensors.

#ifndef OPFORGE_C_VALUES_H_
#define OPFORGE_C_VALUES_H_

#include "opforge/plugin_abi.h"

#define OF_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// As in "0.1.0".
OF_EXPORT const char* OF_Version(void);

// Makes a failure with a copy of the message, as for a callback to return. OF_OK gives NULL.
OF_EXPORT OF_Status* OF_NewStatus(int32_t code, OF_String message);
// Frees a failure, whoever made it. NULL, which is success, is accepted.
OF_EXPORT void OF_DeleteStatus(OF_Status* status);

// The name that a spec uses, as in "float"; NULL if `dtype` is no type.
OF_EXPORT const char* OF_DataTypeName(int32_t dtype);

// A tensor that you pass in may be laid over your own memory: fill in a zeroed OF_Tensor. OpForge
// never writes to that memory. With a NULL `buffer` it reads it during the call only, so a kernel
// that keeps its inputs needs a counted one. A tensor that you get back is yours alone, to read and
// to write, and shares memory with nothing.

// Makes a tensor in OpForge's memory. Strings start empty; other elements are not initialised.
OF_EXPORT OF_Status* OF_AllocateTensor(int32_t dtype, const int64_t* dims, int32_t rank,
                                       OF_Tensor* tensor);
// Drops the tensor's references, and zeroes it.
OF_EXPORT void OF_ReleaseTensor(OF_Tensor* tensor);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_VALUES_H_
