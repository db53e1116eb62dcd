#include <charconv>
#include <map>
#include <memory>
#include <vector>

#include "bridges/tensorflow/node.h"
#include "opforge/base/attr_kind.h"

namespace opforge::bridges::tf {
namespace {

// Field numbers, from TensorFlow's node_def.proto, attr_value.proto and tensor_shape.proto. A list
// numbers its fields as a single value does.
enum { kNodeAttr = 5, kEntryKey = 1, kEntryValue = 2 };
enum { kList = 1, kString, kInt, kFloat, kBool, kType, kShape, kTensor };
enum { kShapeDim = 2, kShapeUnknownRank = 3, kDimSize = 1 };

template <typename To, typename From>
std::vector<To> CastEach(const std::vector<From>& values) {
  std::vector<To> cast;
  for (const From& value : values) cast.push_back(static_cast<To>(value));
  return cast;
}

std::vector<double> ReadDoubles(const Message& values) {
  std::vector<double> doubles;
  for (const std::string_view text : values.Strings(kString)) {
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), doubles.emplace_back());
    if (problem != std::errc() || end != text.end()) Refuse("'", text, "' is not a double");
  }
  return doubles;
}

std::vector<PartialTensorShape> ReadShapes(const Message& values) {
  std::vector<PartialTensorShape> shapes;
  for (const Message& shape : CastEach<Message>(values.Strings(kShape))) {
    std::vector<int64_t> sizes;
    for (std::string_view dim : shape.Strings(kShapeDim))
      sizes.push_back(Message(dim).Int(kDimSize));
    shapes.push_back(shape.Int(kShapeUnknownRank) != 0 ? PartialTensorShape()
                                                       : PartialTensorShape(sizes));
  }
  return shapes;
}

// Reads tensor attrs through TensorFlow, because a TensorProto has many encodings.
std::vector<Tensor> ReadTensors(TF_OpKernelConstruction* construction, const std::string& name,
                                bool is_list, size_t count) {
  std::vector<TF_Tensor*> theirs(count);
  if (is_list) {
    api.OpKernelConstruction_GetAttrTensorList(construction, name.c_str(), theirs.data(),
                                               static_cast<int>(count), ThreadStatus());
  } else if (count == 1) {
    api.OpKernelConstruction_GetAttrTensor(construction, name.c_str(), theirs.data(),
                                           ThreadStatus());
  }
  std::vector<std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)>> owners;
  for (TF_Tensor* tensor : theirs) owners.emplace_back(tensor, api.DeleteTensor);
  CheckStatus();

  std::vector<Tensor> tensors;
  for (const TF_Tensor* tensor : theirs) {
    Tensor borrowed;
    borrowed.abi().dtype = api.TensorType(tensor);
    ReadTensor(tensor, &borrowed);
    tensors.push_back(CopyOf(borrowed));
  }
  return tensors;
}

AttrValue ReadAttr(const OF_AttrInfo& attr, const std::string& name, const Message& value,
                   TF_OpKernelConstruction* construction) {
  const bool is_list = attr.is_list != 0;
  const Message values = is_list ? Message(value.String(kList)) : value;
  const auto make = [&](const auto& items) {
    if (is_list) return AttrValue(items);
    if (items.size() != 1) Refuse("the node gives no value for \"", View(attr.spec), "\"");
    return AttrValue(items[0]);
  };
  switch (detail::ToAttrKind(attr.kind)) {
    case OF_ATTR_INT:
      return make(values.Ints(kInt));
    case OF_ATTR_FLOAT:
      return make(values.Floats(kFloat));
    case OF_ATTR_DOUBLE:
      return make(ReadDoubles(values));
    case OF_ATTR_BOOL:
      return make(CastEach<bool>(values.Ints(kBool)));
    case OF_ATTR_STRING:
      return make(values.Strings(kString));
    case OF_ATTR_TYPE:
      return make(CastEach<DataType>(values.Ints(kType)));
    case OF_ATTR_SHAPE:
      return make(ReadShapes(values));
    case OF_ATTR_TENSOR:
      return make(ReadTensors(construction, name, is_list, values.Strings(kTensor).size()));
  }
  __builtin_unreachable();
}

// Appends the types of an argument's tensors, and gives their number.
int32_t AppendTypes(const OF_ArgInfo& argument, const AttrList& attrs,
                    std::vector<DataType>* types) {
  const size_t before = types->size();
  if (argument.type_list_attr >= 0) {
    const Span<DataType> listed = attrs[argument.type_list_attr].second.types();
    types->insert(types->end(), listed.begin(), listed.end());
  } else {
    types->insert(types->end(),
                  argument.length_attr < 0 ? 1 : attrs[argument.length_attr].second.ints()[0],
                  argument.type_attr < 0 ? static_cast<DataType>(argument.dtype)
                                         : attrs[argument.type_attr].second.types()[0]);
  }
  return static_cast<int32_t>(types->size() - before);
}

}  // namespace

KernelRequest ReadUse(const Definition& definition, const Message& node,
                      TF_OpKernelConstruction* construction) {
  std::map<std::string_view, std::string_view> values;
  for (const Message& entry : CastEach<Message>(node.Strings(kNodeAttr)))
    values[entry.String(kEntryKey)] = entry.String(kEntryValue);

  const Op& op = definition.op;
  KernelRequest use;
  for (const OF_AttrInfo* attr : op.attrs()) {
    const std::string& name = definition.attr_names[use.attrs.size()];
    use.attrs.emplace_back(View(attr->name),
                           ReadAttr(*attr, name, Message(values[name]), construction));
  }
  const auto is_given = [&](std::string_view input) {
    const auto length = definition.length_names.find(input);
    return length == definition.length_names.end() ||
           Message(values[length->second]).Int(kInt) != 0;
  };
  for (const OF_ArgInfo* input : op.inputs())
    use.argument_sizes.push_back(
        is_given(View(input->name)) ? AppendTypes(*input, use.attrs, &use.input_types) : 0);
  if (op.info().is_random != 0 && is_given(kSeed)) {
    use.AddArgument();
    use.AddTensor(DT_INT32);
  }
  for (const OF_ArgInfo* output : op.outputs()) {
    if (is_given(View(output->name))) AppendTypes(*output, use.attrs, &use.output_types);
  }
  return use;
}

}  // namespace opforge::bridges::tf
