// OF_InferShapes: output shapes with no graph, and where each unknown size comes from.

#include <string>
#include <vector>

#include "opforge/testing.h"

namespace opforge {
namespace {

std::string Formula(const OF_Inference& inference, int32_t index) {
  const OF_InferredSize& size = *inference.sizes[index];
  if (size.origin == OF_SIZE_CONSTANT) return StrCat(size.value);
  if (size.origin == OF_SIZE_INPUT) return StrCat("in", size.input, ".", size.axis);
  if (size.origin == OF_SIZE_DATA) return "data";
  EXPECT_LT(std::max(size.left, size.right), index);
  return StrCat("(", Formula(inference, size.left), std::string(1, " =+-*//<>"[size.operation]),
                Formula(inference, size.right), ")");
}

// Each output's type and sizes, or else the failure.
std::string Infer(const char* op, const AttrList& attrs, const std::vector<DataType>& types,
                  const OF_KnownInput* inputs) {
  EXPECT_EQ(detail::RegisterLinkedOps(), OkStatus());
  const detail::Signature signature = {std::vector<int32_t>(types.size(), 1), types, attrs};
  OF_Inference* inference = nullptr;
  const Status status = Status::Adopt(OF_InferShapes(
      detail::FindOp(op).get(), detail::AbiSignature(signature), inputs, &inference));
  if (!status.ok()) return std::string(status.message());
  std::string text;
  for (int i = 0; i < inference->node->num_outputs; ++i) {
    const OF_InferredShape& shape = *inference->outputs[i];
    text += OF_DataTypeName(inference->node->output_types[i]);
    for (int axis = 0; axis < shape.rank; ++axis)
      text += " " + Formula(*inference, shape.dims[axis]);
    text += shape.rank < 0 ? " of any rank;" : ";";
  }
  OF_DeleteInference(inference);
  return text;
}

TEST(InferShapes, TellsHowEachUnknownSizeFollowsFromTheInputs) {
  const AttrList attrs = {{"size", 3}, {"stride", 2}};
  PartialTensorShape shape = {-1, -1};
  const OF_KnownInput input = {&shape.abi(), nullptr};
  EXPECT_EQ(Infer("Windows", attrs, {DT_FLOAT}, &input), "float in0.0 (((in0.1-3)/2)+1) 3;");
  shape = {-1, 9};
  EXPECT_EQ(Infer("Windows", attrs, {DT_FLOAT}, &input), "float in0.0 4 3;");
  EXPECT_EQ(Infer("Windows", attrs, {DT_FLOAT}, nullptr), "float of any rank;");
}

TEST(InferShapes, MarksASizeThatDependsOnTheDataAndRefusesShapesThatCannotFit) {
  PartialTensorShape a = {5, 2};
  const PartialTensorShape b = {5};
  const OF_KnownInput inputs[] = {{&a.abi(), nullptr}, {&b.abi(), nullptr}};
  EXPECT_EQ(Infer("SameLead", {}, {DT_FLOAT, DT_FLOAT}, inputs), "float 5;float data 2;");
  a = {5, 3};
  EXPECT_NE(Infer("SameLead", {}, {DT_FLOAT, DT_FLOAT}, inputs).find("[5,3]"), std::string::npos);
}

TEST(InferShapes, UsesAKnownValueAfterCheckingIt) {
  const AttrList attrs = {{"method", "FromTensor"}, {"n", 0}};
  Tensor sizes = Literal({4, 7}).tensor();
  const OF_KnownInput inputs[] = {{}, {nullptr, &sizes.abi()}};
  EXPECT_EQ(Infer("Infers", attrs, {DT_FLOAT, DT_INT32}, inputs), "float 4 7;");
  sizes = Literal({4.0F}).tensor();
  EXPECT_EQ(Infer("Infers", attrs, {DT_FLOAT, DT_INT32}, inputs),
            "Infers: input 'b': its value is float[1], but must be int32<unknown>");
}

}  // namespace
}  // namespace opforge
