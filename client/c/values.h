// The C API: statuses and tensors.

#ifndef OPFORGE_C_VALUES_H_
#define OPFORGE_C_VALUES_H_

#include "opforge/plugin_abi.h"

#define OF_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// Returns the library's version, as in "0.1.0".
OF_EXPORT const char* OF_Version(void);

// Makes a failure with a copy of the message, as for a callback to return. OF_OK gives NULL.
OF_EXPORT OF_Status* OF_NewStatus(int32_t code, OF_String message);
// Frees a failure, whoever made it. NULL, which is success, is accepted.
OF_EXPORT void OF_DeleteStatus(OF_Status* status);

// Returns the type's name in a spec, as in "float", or NULL if `dtype` is not a type.
OF_EXPORT const char* OF_DataTypeName(int32_t dtype);

// To pass in a tensor over your own memory, fill in a zeroed OF_Tensor. OpForge never writes to
// that memory. If `buffer` is NULL, OpForge reads the memory only during the call, so a kernel that
// keeps its inputs needs a reference-counted buffer. A tensor that you get back is yours alone, to
// read and to write, and shares memory with no other tensor.

// Makes a tensor in OpForge's memory. Strings start empty; other elements are not initialised.
OF_EXPORT OF_Status* OF_AllocateTensor(int32_t dtype, const int64_t* dims, int32_t rank,
                                       OF_Tensor* tensor);
// Drops the tensor's references, and zeroes it.
OF_EXPORT void OF_ReleaseTensor(OF_Tensor* tensor);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_VALUES_H_
