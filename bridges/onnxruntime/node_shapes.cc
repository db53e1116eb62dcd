#include <atomic>
#include <string>
#include <utility>
#include <vector>

#include "bridges/onnxruntime/attrs.h"
#include "bridges/onnxruntime/node.h"

namespace opforge::bridges::ort {
namespace {

struct Input {
  PartialTensorShape shape;
  std::vector<const char*> symbols;  // For each axis; empty for a size that has no name.
};

Input ReadInput(const OrtTensorTypeAndShapeInfo* info) {
  size_t rank = 0;
  Check(api->GetDimensionsCount(info, &rank));
  if (rank == 0) return {};  // The API shows a tensor of unknown rank as a scalar.
  std::vector<int64_t> sizes(rank);
  std::vector<const char*> symbols(rank);
  Check(api->GetDimensions(info, sizes.data(), rank));
  Check(api->GetSymbolicDimensions(info, symbols.data(), rank));
  return {PartialTensorShape(sizes), std::move(symbols)};
}

// ONNX Runtime treats sizes with the same name as equal, and has no way to say "unknown". So an
// unknown size gets the name of the input size that it comes from, or else a unique name.
std::string SymbolOf(const OF_InferredSize& size, const std::vector<Input>& inputs) {
  static std::atomic<uint64_t> count = 0;
  if (size.origin == OF_SIZE_CONSTANT) return "";
  if (size.origin == OF_SIZE_INPUT && *inputs[size.input].symbols[size.axis] != '\0')
    return inputs[size.input].symbols[size.axis];
  return StrCat("opforge_", count++);
}

void SetOutputs(const OF_Inference& inference, const std::vector<Input>& inputs,
                const OrtShapeInferContext* node) {
  std::vector<std::string> names(inference.num_sizes);
  for (int32_t i = 0; i < inference.num_sizes; ++i)
    names[i] = SymbolOf(*inference.sizes[i], inputs);

  for (int32_t i = 0; i < inference.node->num_outputs; ++i) {
    const OF_InferredShape& shape = *inference.outputs[i];
    if (shape.rank < 0) continue;  // The API cannot set a type without a rank.
    std::vector<int64_t> sizes;
    std::vector<const char*> symbols;
    for (int32_t index : Span<int32_t>(shape.dims, shape.rank)) {
      sizes.push_back(inference.sizes[index]->value);
      symbols.push_back(names[index].c_str());
    }
    OrtTensorTypeAndShapeInfo* info = nullptr;
    Check(api->CreateTensorTypeAndShapeInfo(&info));
    const Owned<OrtTensorTypeAndShapeInfo> owner(info, api->ReleaseTensorTypeAndShapeInfo);
    const auto type = static_cast<DataType>(inference.node->output_types[i]);
    Check(api->SetTensorElementType(info, ToOnnx(type)));
    Check(api->SetDimensions(info, sizes.data(), sizes.size()));
    Check(api->SetSymbolicDimensions(info, symbols.data(), symbols.size()));
    Check(api->ShapeInferContext_SetOutputTypeShape(node, i, info));
  }
}

}  // namespace

void InferOutputs(const Op& op, const OrtShapeInferContext* node) {
  size_t count = 0;
  Check(api->ShapeInferContext_GetInputCount(node, &count));
  std::vector<Input> inputs;
  std::vector<DataType> types(count);
  for (size_t i = 0; i < count; ++i) {
    OrtTensorTypeAndShapeInfo* info = nullptr;  // The node owns it.
    Check(api->ShapeInferContext_GetInputTypeShape(node, i, &info));
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    if (info != nullptr) Check(api->GetTensorElementType(info, &type));
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED) continue;  // It is left out.
    types[i] = FromOnnx(type);
    inputs.push_back(ReadInput(info));
  }
  std::vector<OF_KnownInput> known;
  for (const Input& input : inputs) known.push_back({&input.shape.abi(), nullptr});
  const std::optional<KernelRequest> use = ReadUse(op, std::move(types), node);
  if (!use.has_value()) return;

  OF_Inference* inference = nullptr;
  ThrowIfFailed(OF_InferShapes(op.handle(), detail::AbiSignature(*use), known.data(), &inference));
  const Owned<OF_Inference> owner(inference, OF_DeleteInference);
  SetOutputs(*inference, inputs, node);
}

}  // namespace opforge::bridges::ort
