#include "framework/compat/torch/ops/arguments.h"

namespace opforge::aten {
namespace {

IValue ReadElement(const OF_AttrValue& attr, int64_t i) {
  switch (static_cast<OF_AttrKind>(attr.kind)) {
    case OF_ATTR_INT:
      return static_cast<const int64_t*>(attr.values)[i];
    case OF_ATTR_FLOAT:
      return static_cast<const float*>(attr.values)[i];
    case OF_ATTR_DOUBLE:
      return static_cast<const double*>(attr.values)[i];
    case OF_ATTR_BOOL:
      return static_cast<const uint8_t*>(attr.values)[i] != 0;
    case OF_ATTR_STRING:
      return detail::View(static_cast<const OF_String*>(attr.values)[i]);
    case OF_ATTR_TYPE:
      return ToScalarType(static_cast<const DataType*>(attr.values)[i]);
    case OF_ATTR_SHAPE: {
      const OF_Shape& shape = static_cast<const OF_Shape*>(attr.values)[i];
      return at::IntArrayRef(OF_ShapeDims(&shape), std::max<int64_t>(shape.rank, 0));
    }
    case OF_ATTR_TENSOR:
      break;
  }
  AT_ERROR("a tensor must be an input of the op, and not an attr");
}

// For an optional parameter, an empty list stands for None.
IValue ReadAttr(const NodeInfo& node, const std::string& name, const std::string& type) {
  const OF_AttrValue* attr = nullptr;
  detail::ThrowIfFailed(
      node.abi_node()->host->find_attr(node.abi_node(), detail::ToAbi(name), 0, 0, &attr));
  if (attr->is_list == 0) return ReadElement(*attr, 0);
  if (type.back() == '?' && attr->count == 0) return {};
  if (type.back() == '?' && attr->count == 1 && type.find("[]") == type.npos)
    return ReadElement(*attr, 0);
  IValues items;
  for (int64_t i = 0; i < attr->count; ++i) items.push_back(ReadElement(*attr, i));
  return items;
}

}  // namespace

IValues ReadArguments(
    const Function& function, const NodeInfo& node,
    const std::function<at::Tensor(const Source& source, int index)>& tensor_for) {
  IValues arguments;
  arguments.reserve(function.sources.size());
  for (const Source& source : function.sources) {
    const Parameter& parameter = function.parameters[arguments.size()];
    if (source.kind == Source::kDefault || source.kind == Source::kAttr) {
      arguments.push_back(source.kind == Source::kAttr
                              ? ReadAttr(node, source.name, parameter.type)
                              : parameter.default_value.value_or(IValue()));
      continue;
    }
    const bool is_input = source.kind == Source::kInput;
    int index = 0, end = 0;
    detail::ThrowIfFailed((is_input ? node.InputRange(source.name, &index, &end)
                                    : node.OutputRange(source.name, &index, &end))
                              .Release());
    IValues tensors;
    for (; index < end; ++index)
      tensors.push_back(is_input && !node.has_input(index) ? IValue()
                                                           : IValue(tensor_for(source, index)));
    const bool is_list = parameter.type.find("[]") != std::string::npos;
    TORCH_CHECK(is_list || tensors.size() == 1, "'", source.name,
                "' is a list, but the function takes one tensor for it");
    arguments.push_back(is_list ? IValue(std::move(tensors)) : std::move(tensors[0]));
  }
  return arguments;
}

IValues Leaves(const Function& function, const IValue& result) {
  // A function that fills its outputs may return a status, which the spec then leaves out.
  if (function.results.empty() || function.outputs.empty()) return {};
  IValues leaves;
  for (size_t i = 0; i < function.results.size(); ++i) {
    const IValue& part = result.kind() == IValue::kTuple ? result.toList().at(i) : result;
    if (function.results[i].holds_tensors() && part.isList()) {
      leaves.insert(leaves.end(), part.toList().begin(), part.toList().end());
    } else {
      leaves.push_back(part);
    }
  }
  return leaves;
}

std::vector<int> ResultIndices(const Function& function, const NodeInfo& node, size_t count) {
  std::vector<int> indices;
  for (const std::string& output : function.outputs) {
    int index = 0, end = 0;
    detail::ThrowIfFailed(node.OutputRange(output, &index, &end).Release());
    while (index < end) indices.push_back(index++);
  }
  TORCH_CHECK(indices.size() == count, function.name, " returned ", count,
              " value(s), but the op has ", indices.size(), " output(s) for them");
  return indices;
}

at::Tensor LeafTensor(const IValue& leaf, at::ScalarType type) {
  if (leaf.isScalar()) return at::scalar_tensor(leaf.toScalar(), type);
  if (!leaf.isList()) return leaf.toTensor().defined() ? leaf.toTensor() : at::empty(0, type);
  Literal numbers(0);
  numbers.numbers = leaf.to<std::vector<at::Scalar>>();
  numbers.sizes = {static_cast<int64_t>(numbers.numbers.size())};
  return at::tensor(numbers, type);
}

}  // namespace opforge::aten
