#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "client/c/handles.h"
#include "framework/binding/shape_inference.h"
#include "framework/host/tensors.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

// A binding::ShapeInference's result, with its sizes numbered so that operands come first.
class Inference : public OF_Inference {
 public:
  Inference(std::shared_ptr<const host::BoundOp> bound, const binding::ShapeInference& result)
      : OF_Inference{}, bound_(std::move(bound)) {
    Numbers numbers;
    for (int i = 0; i < bound_->num_outputs; ++i) {
      const OF_SymbolicShape& shape = result.output(i);
      std::vector<int32_t>& dims = dims_.emplace_back();
      for (int32_t axis = 0; axis < shape.rank; ++axis)
        dims.push_back(
            Number(static_cast<const binding::SymbolicDim*>(shape.dims[axis]), &numbers));
      shape_list_.push_back(&shapes_.emplace_back(
          OF_InferredShape{sizeof(OF_InferredShape), shape.rank, dims.data()}));
    }
    struct_size = sizeof(OF_Inference);
    num_sizes = static_cast<int32_t>(size_list_.size());
    sizes = size_list_.data();
    node = bound_.get();
    outputs = shape_list_.data();
    attrs_read = bound_->declared().attrs_read();
  }

 private:
  using Numbers = std::unordered_map<const binding::SymbolicDim*, int32_t>;

  // Does not recurse: a sum over a list argument is as deep as the list is long.
  int32_t Number(const binding::SymbolicDim* root, Numbers* numbers) {
    for (std::vector<const binding::SymbolicDim*> pending = {root}; !pending.empty();) {
      const binding::SymbolicDim* dim = pending.back();
      const size_t depth = pending.size();
      for (const binding::SymbolicDim* operand : dim->operands) {
        if (dim->value < 0 && operand != nullptr && numbers->count(operand) == 0)
          pending.push_back(operand);
      }
      if (pending.size() != depth) continue;
      pending.pop_back();
      if (numbers->try_emplace(dim, static_cast<int32_t>(size_list_.size())).second)
        size_list_.push_back(&sizes_.emplace_back(Describe(*dim, *numbers)));
    }
    return numbers->at(root);
  }

  static OF_InferredSize Describe(const binding::SymbolicDim& dim, const Numbers& numbers) {
    OF_InferredSize size = {sizeof(size), OF_SIZE_DATA, dim.value, -1, -1, 0, -1, -1};
    if (dim.value >= 0) {
      size.origin = OF_SIZE_CONSTANT;
    } else if (dim.input >= 0) {
      size.origin = OF_SIZE_INPUT;
      size.input = dim.input;
      size.axis = dim.axis;
    } else if (dim.attr >= 0) {
      size.origin = OF_SIZE_ATTR;
      size.input = dim.attr;
    } else if (dim.operation != 0) {
      size.origin = OF_SIZE_OPERATION;
      size.operation = dim.operation;
      size.left = numbers.at(dim.operands[0]);
      size.right = numbers.at(dim.operands[1]);
    }
    return size;
  }

  const std::shared_ptr<const host::BoundOp> bound_;
  std::deque<OF_InferredSize> sizes_;
  std::deque<OF_InferredShape> shapes_;
  std::deque<std::vector<int32_t>> dims_;
  std::vector<const OF_InferredSize*> size_list_;
  std::vector<const OF_InferredShape*> shape_list_;
};

// Leaves `known` as it is where nothing is given.
Status ReadInput(const OF_KnownInput& given, DataType dtype, binding::KnownInput* known) {
  if (given.shape != nullptr) {
    OPFORGE_RETURN_IF_ERROR(host::ValidateShape(*given.shape, /*may_be_partial=*/true));
    known->shape = &PartialTensorShape::FromAbi(*given.shape);
  }
  if (given.value == nullptr) return OkStatus();
  OPFORGE_RETURN_IF_ERROR(host::ValidateTensor(*given.value));
  known->value = &Tensor::FromAbi(*given.value);
  if (known->value->dtype() != dtype || !known->shape->IsCompatibleWith(known->value->shape())) {
    return errors::InvalidArgument("its value is ", *known->value, ", but must be ", dtype,
                                   *known->shape);
  }
  known->shape = &PartialTensorShape::FromAbi(given.value->shape);
  return OkStatus();
}

}  // namespace

Status c_api::ReadKnownInputs(const host::BoundOp& node, const OF_KnownInput* inputs,
                              std::vector<binding::KnownInput>* known) {
  static const auto* const kUnknown = new PartialTensorShape;
  known->assign(node.num_inputs, {kUnknown});
  for (int i = 0; inputs != nullptr && i < node.num_inputs; ++i) {
    const Status status = ReadInput(inputs[i], node.input_type(i), &(*known)[i]);
    if (!status.ok())
      return node.Blame(errors::InContext(status, "input '", node.InputName(i), "'"));
  }
  return OkStatus();
}

OF_Status* OF_InferShapes(const OF_Op* op, const OF_Signature* signature,
                          const OF_KnownInput* inputs, OF_Inference** inference) {
  return Guard([&] {
    Required(inference, "inference") = nullptr;
    std::shared_ptr<const host::BoundOp> node;
    OPFORGE_RETURN_IF_ERROR(Bind(op, signature, &node));

    std::vector<binding::KnownInput> known;
    OPFORGE_RETURN_IF_ERROR(ReadKnownInputs(*node, inputs, &known));
    binding::ShapeInference result(*node, known, Whole(signature).symbolic_attrs);
    OPFORGE_RETURN_IF_ERROR(result.Run());
    *inference = new Inference(node, result);
    return OkStatus();
  });
}

void OF_DeleteInference(OF_Inference* inference) { delete static_cast<Inference*>(inference); }
