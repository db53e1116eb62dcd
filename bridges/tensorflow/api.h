// The part of TensorFlow's C API that the bridge calls.
//
// The functions are looked up in the TensorFlow that the process has loaded, so one build needs
// neither its headers nor its libraries, and serves every version that has them. A test checks this
// list against the real headers.

#ifndef OPFORGE_BRIDGES_TENSORFLOW_API_H_
#define OPFORGE_BRIDGES_TENSORFLOW_API_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "bridges/common/ops.h"
#include "opforge/base/tensor.h"

struct TF_Buffer;
struct TF_KernelBuilder;
struct TF_OpDefinitionBuilder;
struct TF_OpKernelConstruction;
struct TF_OpKernelContext;
struct TF_ShapeInferenceContext;
struct TF_TString;
struct TF_Tensor;
struct TSL_Status;

// Each is X(name, type). The enums TF_Code and TF_DataType are numbered as OpForge's.
#define OPFORGE_TF_FUNCTIONS(X, Code, Type)                                                        \
  X(NewStatus, TSL_Status*())                                                                      \
  X(DeleteStatus, void(TSL_Status*))                                                               \
  X(SetStatus, void(TSL_Status*, Code, const char*))                                               \
  X(GetCode, Code(const TSL_Status*))                                                              \
  X(Message, const char*(const TSL_Status*))                                                       \
  X(DeleteBuffer, void(TF_Buffer*))                                                                \
  X(DeleteTensor, void(TF_Tensor*))                                                                \
  X(TensorType, Type(const TF_Tensor*))                                                            \
  X(NumDims, int(const TF_Tensor*))                                                                \
  X(Dim, int64_t(const TF_Tensor*, int))                                                           \
  X(TensorData, void*(const TF_Tensor*))                                                           \
  X(StringCopy, void(TF_TString*, const char*, size_t))                                            \
  X(StringGetDataPointer, const char*(const TF_TString*))                                          \
  X(StringGetSize, size_t(const TF_TString*))                                                      \
  X(NewOpDefinitionBuilder, TF_OpDefinitionBuilder*(const char*))                                  \
  X(OpDefinitionBuilderAddInput, void(TF_OpDefinitionBuilder*, const char*))                       \
  X(OpDefinitionBuilderAddOutput, void(TF_OpDefinitionBuilder*, const char*))                      \
  X(OpDefinitionBuilderAddAttr, void(TF_OpDefinitionBuilder*, const char*))                        \
  X(OpDefinitionBuilderSetIsStateful, void(TF_OpDefinitionBuilder*, bool))                         \
  X(OpDefinitionBuilderSetShapeInferenceFunction,                                                  \
    void(TF_OpDefinitionBuilder*, void (*)(TF_ShapeInferenceContext*, TSL_Status*)))               \
  X(ShapeInferenceContextSetUnknownShape, void(TF_ShapeInferenceContext*, TSL_Status*))            \
  X(RegisterOpDefinition, void(TF_OpDefinitionBuilder*, TSL_Status*))                              \
  X(GetRegisteredKernelsForOp, TF_Buffer*(const char*, TSL_Status*))                               \
  X(NewKernelBuilder,                                                                              \
    TF_KernelBuilder*(const char*, const char*, void* (*)(TF_OpKernelConstruction*),               \
                      void (*)(void*, TF_OpKernelContext*), void (*)(void*)))                      \
  X(RegisterKernelBuilder, void(const char*, TF_KernelBuilder*, TSL_Status*))                      \
  X(OpKernelConstruction_GetNodeDef, TF_Buffer*(TF_OpKernelConstruction*, TSL_Status*))            \
  X(OpKernelConstruction_GetAttrTensor,                                                            \
    void(TF_OpKernelConstruction*, const char*, TF_Tensor**, TSL_Status*))                         \
  X(OpKernelConstruction_GetAttrTensorList,                                                        \
    void(TF_OpKernelConstruction*, const char*, TF_Tensor**, int, TSL_Status*))                    \
  X(OpKernelConstruction_Failure, void(TF_OpKernelConstruction*, TSL_Status*))                     \
  X(GetInput, void(TF_OpKernelContext*, int, TF_Tensor**, TSL_Status*))                            \
  X(AllocateOutput,                                                                                \
    TF_Tensor*(TF_OpKernelContext*, int, Type, const int64_t*, int, size_t, TSL_Status*))          \
  X(ForwardInputOrAllocateOutput,                                                                  \
    TF_Tensor*(TF_OpKernelContext*, const int*, int, int, const int64_t*, int, int*, TSL_Status*)) \
  X(OpKernelContext_Failure, void(TF_OpKernelContext*, TSL_Status*))

namespace opforge::bridges::tf {

struct Api {
#define OPFORGE_TF_MEMBER(name, ...) std::add_pointer_t<__VA_ARGS__> name;
  OPFORGE_TF_FUNCTIONS(OPFORGE_TF_MEMBER, int32_t, int32_t)
#undef OPFORGE_TF_MEMBER
};

// Connect fills this table before any other code here runs.
inline Api api;

// Looks up the functions through `library`, a dlopen handle on one of TensorFlow's libraries.
void Connect(void* library);

inline constexpr size_t kStringSize = 24;  // The size of a TF_TString.

// Returns this thread's status object. Read a result from it before the next call.
TSL_Status* ThreadStatus();
// Throws the failure that `status` holds, if it holds one.
void CheckStatus(const TSL_Status* status = ThreadStatus());
// Puts a failure in ThreadStatus() and releases it.
TSL_Status* ToTensorFlow(OF_Status* failure);

// Returns the bytes of a TF_Buffer, and deletes the buffer.
std::string TakeBytes(TF_Buffer* buffer);

// Sets the shape and elements of `tensor`, whose type is already set. It borrows from `from`.
void ReadTensor(const TF_Tensor* from, Tensor* tensor);
// Copies the elements of a string tensor in the ABI's form to those of a TensorFlow tensor.
void WriteStrings(const Tensor& strings, void* elements);

}  // namespace opforge::bridges::tf

#endif  // OPFORGE_BRIDGES_TENSORFLOW_API_H_
