#include "bridges/onnxruntime/api.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "bridges/common/kernel.h"
#include "opforge/base/foreign_types.h"

namespace opforge::bridges::ort {
namespace {

bool HasType(DataType type) { return ToOnnx(type) != ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; }

Owned<OrtTensorTypeAndShapeInfo> Describe(const OrtValue* value) {
  OrtTensorTypeAndShapeInfo* info = nullptr;
  Check(api->GetTensorTypeAndShape(value, &info));
  return {info, api->ReleaseTensorTypeAndShapeInfo};
}

void ReadShape(const OrtValue* value, Tensor* tensor) {
  size_t rank = 0;
#if ORT_API_VERSION >= 24
  if (api_version >= 24) {  // This call allocates nothing.
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    const int64_t* sizes = nullptr;
    Check(api->GetTensorElementTypeAndShapeDataReference(value, &type, &sizes, &rank));
    std::copy_n(sizes, rank, SetRank(rank, tensor));
    return;
  }
#endif
  const auto info = Describe(value);
  Check(api->GetDimensionsCount(info.get(), &rank));
  Check(api->GetDimensions(info.get(), SetRank(rank, tensor), rank));
}

void ReadStrings(const OrtValue* value, Tensor* tensor) {
  const size_t count = tensor->NumElements();
  if (count == 0) return;
  size_t bytes = 0;
  Check(api->GetStringTensorDataLength(value, &bytes));
  auto* strings = static_cast<OF_String*>(OwnMemory(count * sizeof(OF_String) + bytes, tensor));
  char* text = reinterpret_cast<char*>(strings + count);
  std::vector<size_t> offsets(count + 1, bytes);
  Check(api->GetStringTensorContent(value, text, bytes, offsets.data(), count));
  for (size_t i = 0; i < count; ++i) strings[i] = {text + offsets[i], offsets[i + 1] - offsets[i]};
}

}  // namespace

const Framework kFramework = {"ONNX Runtime", HasType, /*has_tensor_list_attrs=*/false};

void Throw(OrtStatus* failure) {
  const Owned<OrtStatus> owner(failure, api->ReleaseStatus);
  throw Error(errors::Internal(api->GetErrorMessage(failure)));
}

OrtStatus* ToOrt(OF_Status* failure) {
  const Status status = Status::Adopt(failure);
  const OrtErrorCode code = status.code() == error::INVALID_ARGUMENT ? ORT_INVALID_ARGUMENT
                            : status.code() == error::UNIMPLEMENTED  ? ORT_NOT_IMPLEMENTED
                                                                     : ORT_FAIL;
  return api->CreateStatus(code, MessageOf(status).c_str());
}

ONNXTensorElementDataType ToOnnx(DataType type) {
  return static_cast<ONNXTensorElementDataType>(detail::ForeignNamesOf(type).onnx);
}

DataType FromOnnx(int64_t type) {
  const DataType ours = detail::FromForeign(&detail::ForeignType::onnx, type);
  if (ours != DT_INVALID) return ours;
  Refuse("ONNX's element type ", type, " is not one that OpForge and ONNX Runtime both have");
}

DataType ElementType(const OrtTensorTypeAndShapeInfo* info) {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  Check(api->GetTensorElementType(info, &type));
  return FromOnnx(type);
}

void ReadTensor(const OrtValue* value, Tensor* tensor) {
  ReadShape(value, tensor);
  if (OPFORGE_UNLIKELY(tensor->dtype() == DT_STRING)) return ReadStrings(value, tensor);
  // The API has no accessor for constant data before version 23.
  Check(api->GetTensorMutableData(const_cast<OrtValue*>(value), &tensor->abi().data));
}

Tensor TakeTensor(OrtValue* value) {
  const Owned<OrtValue> owner(value, api->ReleaseValue);
  Tensor borrowed;
  borrowed.abi().dtype = ElementType(Describe(value).get());
  ReadTensor(value, &borrowed);
  return CopyOf(borrowed);
}

}  // namespace opforge::bridges::ort
