// ONNX Runtime's C API in OpForge's terms: its failures, element types and tensors.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_API_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_API_H_

#include <onnxruntime_c_api.h>

#include <memory>

#include "bridges/common/ops.h"
#include "opforge/base/tensor.h"

namespace opforge::bridges::ort {

// The oldest version with shape inference and parallel loops for custom ops: ONNX Runtime 1.17.
inline constexpr uint32_t kApiVersion = 17;
static_assert(ORT_API_VERSION >= kApiVersion, "These headers are older than ONNX Runtime 1.17.");

// The first call of RegisterCustomOps sets this, before any other code here runs.
inline const OrtApi* api = nullptr;
inline uint32_t api_version = 0;  // The newest version that the headers and the library share.

extern const Framework kFramework;

// Throw, ToOrt and Succeeded take ownership of their argument.
[[noreturn]] void Throw(OrtStatus* failure);
OrtStatus* ToOrt(OF_Status* failure);
inline bool Succeeded(OrtStatus* status) {
  if (status != nullptr) api->ReleaseStatus(status);
  return status == nullptr;
}

inline void Check(OrtStatus* status) {
  if (OPFORGE_UNLIKELY(status != nullptr)) Throw(status);
}

// Runs `body` for ONNX Runtime, and converts any exception to a status.
template <typename Body>
OrtStatus* Callback(Body&& body) noexcept {
  OF_Status* failure = Guard([&] {
    body();
    return OkStatus();
  });
  return failure == nullptr ? nullptr : ToOrt(failure);
}

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Returns ONNX's element type, or ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED if ONNX Runtime has no
// tensors of this type.
ONNXTensorElementDataType ToOnnx(DataType type);
// Fails for a type that OpForge lacks.
DataType FromOnnx(int64_t type);
DataType ElementType(const OrtTensorTypeAndShapeInfo* info);

// Sets the shape and elements of `tensor`, whose type is already set. Numbers are borrowed, and
// strings are copied.
void ReadTensor(const OrtValue* value, Tensor* tensor);
// Takes ownership of `value`, and gives a copy in OpForge's memory.
Tensor TakeTensor(OrtValue* value);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_API_H_
