// _core.FunctionSignature and _core.BoundSignature: what the bridges ask about an op without
// running it. Element types are passed by their NumPy names, because a framework may have a type
// that NumPy lacks.

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/function_signature.h"
#include "client/python/native/numpy.h"
#include "opforge/base/attr_kind.h"

namespace opforge::python {
namespace {

using Arguments = Span<const OF_ArgInfo*>;

Arguments InputsOf(const OF_OpInfo& op) { return Arguments(op.inputs, op.num_inputs); }
Arguments OutputsOf(const OF_OpInfo& op) { return Arguments(op.outputs, op.num_outputs); }

nb::tuple NameTypes(const void* types, int64_t count) {
  nb::list names;
  for (const DataType type : Span<DataType>(static_cast<const DataType*>(types), count)) {
    names.append(NumpyName(type).c_str());
  }
  return nb::tuple(names);
}

nb::object FromAttrWithTypeNames(const OF_AttrValue& value) {
  if (value.kind != OF_ATTR_TYPE) return FromAttr(value);
  const nb::tuple names = NameTypes(value.values, value.count);
  return value.is_list != 0 ? nb::object(nb::list(names)) : nb::object(names[0]);
}

// Returns three lists. The inputs and the outputs have (is_ref, type, type_attr, type_list_attr,
// length_attr) for each argument, and the attrs have (default, allowed types) for each attr.
nb::tuple DescribeTypes(nb::handle name) {
  const OpHandle op = FindOp(View(TextOf(name)));
  const OF_OpInfo& info = *OF_DescribeOp(op.get());
  const auto describe = [&](Arguments arguments) {
    nb::list described;
    for (const OF_ArgInfo* argument : arguments) {
      const bool has_type = argument->dtype != OF_INVALID;
      described.append(
          nb::make_tuple(argument->is_ref != 0,
                         has_type ? nb::object(NameTypes(&argument->dtype, 1)[0]) : nb::none(),
                         argument->type_attr, argument->type_list_attr, argument->length_attr));
    }
    return described;
  };
  nb::list attrs;
  for (const OF_AttrInfo* attr : Span<const OF_AttrInfo*>(info.attrs, info.num_attrs)) {
    const bool has_types = attr->kind == OF_ATTR_TYPE && attr->allowed != nullptr;
    attrs.append(nb::make_tuple(
        attr->default_value != nullptr ? FromAttrWithTypeNames(*attr->default_value) : nb::none(),
        has_types ? nb::object(NameTypes(attr->allowed->values, attr->allowed->count))
                  : nb::none()));
  }
  return nb::make_tuple(describe(InputsOf(info)), describe(OutputsOf(info)), attrs);
}

nb::tuple SizesOf(const OF_Node& node, Arguments arguments, bool is_output) {
  nb::list sizes;
  for (const OF_ArgInfo* argument : arguments) {
    const ArgumentRange range(node, is_output, argument->name);
    sizes.append(range.end - range.begin);
  }
  return nb::tuple(sizes);
}

// The attrs that a caller can set.
nb::dict AttrsOf(const OF_OpInfo& op, const OF_Node& node) {
  nb::dict attrs;
  for (const OF_Parameter& parameter : Span(op.parameters, op.num_parameters)) {
    if (parameter.is_attr == 0) continue;
    const OF_String name = op.attrs[parameter.index]->name;
    const OF_AttrValue* value = nullptr;
    Check(node.host->find_attr(&node, name, 0, 0, &value));
    attrs[ToStr(name)] = FromAttrWithTypeNames(*value);
  }
  return attrs;
}

// The op's name, the number of tensors in each input argument, their types, and the attrs.
nb::tuple DescribeNode(const OF_OpInfo& op, const OF_Node& node) {
  nb::list sizes(SizesOf(node, InputsOf(op), false));
  if (op.is_random != 0) {
    const int32_t declared =
        op.num_inputs == 0 ? 0 : ArgumentRange(node, false, InputsOf(op).back()->name).end;
    sizes.append(node.num_inputs - declared);
  }
  return nb::make_tuple(ToStr(op.name), nb::tuple(sizes),
                        NameTypes(node.input_types, node.num_inputs), AttrsOf(op, node));
}

// Returns three things: each declared input's index among the node's inputs, or None if it is left
// out; whether the node has a seed; and the name of each mutable input whose new value is an
// output.
nb::tuple DescribeInputs(const NodeHandle& handle) {
  const OF_Node& node = *OF_OperationNode(handle.operation);
  const OpHandle found = FindOp(View(node.op));
  const OF_OpInfo& op = *OF_DescribeOp(found.get());
  nb::list places, new_values;
  for (const OF_ArgInfo* input : InputsOf(op)) {
    const ArgumentRange range(node, /*is_output=*/false, input->name);
    if (input->is_optional != 0 && range.begin == range.end) places.append(nb::none());
    for (int32_t i = range.begin; i < range.end; ++i) {
      places.append(i);
      if (input->is_mutable != 0) new_values.append(ToStr(input->name));
    }
  }
  return nb::make_tuple(places, op.is_random != 0, new_values);
}

// What is known of a use's inputs. Each input has a shape, and an array or None.
struct KnownInputs {
  KnownInputs(Span<DataType> types, const nb::tuple& shape_list, const nb::tuple& value_list)
      : shapes(types.size()), values(types.size()), abi(types.size()) {
    if (shape_list.size() != types.size() || value_list.size() != types.size())
      Refuse(kWrongValue, "a shape and a value are needed for each input");
    for (size_t i = 0; i < types.size(); ++i) {
      abi[i].shape = &(shapes[i] = ReadShape(shape_list[i])).abi();
      if (!value_list[i].is_none())
        abi[i].value = &(values[i] = ReadTensor(value_list[i], types[i])).abi();
    }
  }

  std::vector<PartialTensorShape> shapes;
  std::vector<Tensor> values;
  std::vector<OF_KnownInput> abi;
};

// Gives the value of each input, and a dict of the attrs that were given.
nb::tuple Match(const FunctionSignature& signature, const nb::tuple& positional,
                const nb::dict& keywords) {
  std::vector<PyObject*> arguments;
  for (const nb::handle value : positional) arguments.push_back(value.ptr());
  for (const auto item : keywords) arguments.push_back(item.second.ptr());
  std::vector<PyObject*> values(signature.num_parameters());
  signature.Match(arguments.data(), positional.size(), nb::tuple(keywords.keys()).ptr(),
                  values.data());
  PyObject* const* value = values.data();
  nb::list inputs;
  for (; inputs.size() < signature.num_inputs(); ++value)
    inputs.append(nb::handle(*value != nullptr ? *value : Py_None));
  nb::dict attrs;
  for (const OF_AttrInfo* attr : signature.attrs()) {
    if (const nb::handle given = *value++) attrs[ToStr(attr->name)] = given;
  }
  return nb::make_tuple(inputs, attrs);
}

// Takes a value for each input argument, and gives an array for each tensor.
nb::list ToArrays(const FunctionSignature& signature, const nb::tuple& values) {
  if (values.size() != signature.num_inputs()) Refuse(kWrongValue, "wrong number of inputs");
  std::vector<PyObject*> given;
  for (const nb::handle value : values)
    given.push_back(
        value.is_none() && signature.input(given.size()).is_optional != 0 ? nullptr : value.ptr());
  const Inputs inputs = signature.ReadInputs(given.data());
  nb::list arrays;
  signature.ForEachInput(inputs.use.argument_sizes, [&](size_t i, size_t /*argument*/) {
    arrays.append(inputs.operands[i].ToObject(inputs.use.input_types[i]));
  });
  return arrays;
}

// Takes, for each input tensor, the name of its type or else a Python number. Gives the name of the
// type that each input has or must get.
nb::list TypesForNumbers(const FunctionSignature& signature, const nb::tuple& argument_sizes,
                         const nb::tuple& values) {
  detail::Signature use;
  for (const nb::handle size : argument_sizes)
    use.argument_sizes.push_back(nb::cast<int32_t>(size));
  std::vector<OF_Operand> operands;
  for (const nb::handle value : values)
    operands.push_back(PyUnicode_Check(value.ptr()) ? detail::ToOperand(ReadDataType(value))
                                                    : Operand(value).abi());
  const std::vector<OF_TypeChoice> choices = signature.ChooseTypes(use, operands);
  nb::list names;
  signature.ForEachInput(use.argument_sizes, [&](size_t i, size_t /*argument*/) {
    if (operands[i].dtype != DT_INVALID) return names.append(values[i]);
    const auto dtype = static_cast<DataType>(choices[i].dtype);
    Operand(values[i]).ToTensor(dtype);  // Refuses a number that the type cannot hold.
    names.append(NumpyName(dtype).c_str());
  });
  return names;
}

// Converts the C API's bit set of attrs to a list of their names.
nb::list NameAttrs(const OF_OpInfo& op, uint64_t bits) {
  nb::list names;
  for (int32_t i = 0; i < op.num_attrs; ++i) {
    if ((bits >> std::min(i, 63) & 1) != 0) names.append(ToStr(op.attrs[i]->name));
  }
  return names;
}

// An op with its attrs and the types of its inputs.
class BoundSignature {
 public:
  // `signature` must outlive this.
  BoundSignature(const FunctionSignature& signature, const nb::tuple& argument_sizes,
                 const nb::tuple& input_types, const nb::dict& attrs)
      : signature_(signature) {
    size_t count = 0;
    for (const nb::handle size : argument_sizes) {
      count += use_.argument_sizes.emplace_back(nb::cast<uint32_t>(size));
    }
    for (const nb::handle type : input_types) use_.input_types.push_back(ReadDataType(type));
    if (argument_sizes.size() != signature.num_inputs() || count != input_types.size()) {
      Refuse(kWrongValue, View(signature.info().name), " was given the wrong number of inputs");
    }
    signature.CheckTypes(use_);
    std::vector<PyObject*> values(signature.num_inputs());
    for (const OF_AttrInfo* attr : signature.attrs()) {
      values.push_back(PyDict_GetItem(attrs.ptr(), ToStr(attr->name).ptr()));
    }
    use_.attrs = signature.ReadAttrs(values.data());
    bound_ = Run(nullptr);
  }

  const FunctionSignature& signature() const { return signature_; }
  const OF_Node& node() const { return *bound_->node; }

  nb::bytes Key() const {
    detail::AttrKey key;
    for (const auto& [name, value] : use_.attrs) {
      key.AddText(name);
      key.AddValue(value.abi());
    }
    return nb::bytes(key.bytes().data(), key.bytes().size());
  }

  // Returns a table of sizes, the outputs, and the names of the attrs that the shape function read.
  // A size is the fields of an OF_InferredSize from `origin` on. An output is None, or the indices
  // of its sizes in the table. `symbolic` names the attrs whose values are only examples.
  nb::tuple Infer(const nb::tuple& shapes, const nb::tuple& values, nb::handle symbolic) const {
    const OF_OpInfo& op = signature_.info();
    uint64_t bits = 0;
    for (int32_t i = 0; i < op.num_attrs && nb::len(symbolic) != 0; ++i) {
      if (PySequence_Contains(symbolic.ptr(), ToStr(op.attrs[i]->name).ptr()) == 1)
        bits |= uint64_t{1} << std::min(i, 63);
    }
    return FromInference(*Run(KnownInputs(use_.input_types, shapes, values).abi.data(), bits));
  }

  // Returns the steps, the number of each input's gradient or None, and the attrs that the function
  // read. A step is (what DescribeNode gives, its inputs' numbers, its outputs' shapes). For the
  // forward rule, `needs` says which inputs have tangents, and the numbers are those of the
  // outputs' tangents.
  template <bool kIsForward>
  nb::tuple Trace(const nb::tuple& input_shapes, const nb::tuple& values,
                  const nb::tuple& output_shapes, const nb::tuple& needs) const {
    const KnownInputs inputs(use_.input_types, input_shapes, values);
    std::vector<PartialTensorShape> shapes;
    for (const nb::handle shape : output_shapes) shapes.push_back(ReadShape(shape));
    shapes.resize(node().num_outputs);
    std::vector<uint8_t> wanted;
    for (const nb::handle need : needs) wanted.push_back(nb::cast<bool>(need));
    wanted.resize(node().num_inputs);
    const std::conditional_t<kIsForward, OF_TangentQuery, OF_GradientQuery> query = {
        sizeof(query), inputs.abi.data(), reinterpret_cast<const OF_Shape*>(shapes.data()),
        wanted.data()};
    OF_GradientTrace* trace = nullptr;
    if constexpr (kIsForward) {
      Check(OF_TraceTangents(signature_.op(), detail::AbiSignature(use_), &query, &trace));
    } else {
      Check(OF_TraceGradient(signature_.op(), detail::AbiSignature(use_), &query, &trace));
    }
    const Owned<OF_GradientTrace, OF_DeleteGradientTrace> owner(trace);

    nb::list steps, gradients;
    for (const OF_TraceStep* step : Span(trace->steps, trace->num_steps)) {
      nb::list numbers, results;
      for (const int32_t number : Span(step->inputs, step->node->num_inputs))
        numbers.append(number);
      for (const OF_Shape& shape : Span(step->output_shapes, step->node->num_outputs))
        results.append(FromShape(shape));
      steps.append(nb::make_tuple(DescribeNode(*step->op, *step->node), numbers, results));
    }
    for (const int32_t number : Span(trace->gradients, kIsForward ? shapes.size() : wanted.size()))
      gradients.append(number < 0 ? nb::none() : nb::object(nb::int_(number)));
    return nb::make_tuple(steps, gradients, NameAttrs(signature_.info(), trace->attrs_read));
  }

 private:
  using Inference = Owned<OF_Inference, OF_DeleteInference>;

  Inference Run(const OF_KnownInput* inputs, uint64_t symbolic_attrs = 0) const {
    OF_Inference* inference = nullptr;
    Check(OF_InferShapes(signature_.op(), detail::AbiSignature(use_, nullptr, symbolic_attrs),
                         inputs, &inference));
    return Inference(inference);
  }

  nb::tuple FromInference(const OF_Inference& inference) const {
    nb::list sizes, shapes;
    for (int32_t i = 0; i < inference.num_sizes; ++i) {
      const OF_InferredSize& size = *inference.sizes[i];
      // An attr is identified by its name.
      const nb::object input = size.origin == OF_SIZE_ATTR
                                   ? nb::object(ToStr(signature_.info().attrs[size.input]->name))
                                   : nb::int_(size.input);
      sizes.append(nb::make_tuple(size.origin, size.value, input, size.axis, size.operation,
                                  size.left, size.right));
    }
    for (int32_t i = 0; i < inference.node->num_outputs; ++i) {
      const OF_InferredShape& shape = *inference.outputs[i];
      nb::list places;
      for (int32_t axis = 0; axis < shape.rank; ++axis) places.append(shape.dims[axis]);
      shapes.append(shape.rank < 0 ? nb::none() : nb::object(places));
    }
    return nb::make_tuple(sizes, shapes, NameAttrs(signature_.info(), inference.attrs_read));
  }

  const FunctionSignature& signature_;
  detail::Signature use_;
  Inference bound_;
};

}  // namespace

OPFORGE_BINDING(BoundSignature, m) {
  nb::dict numbers;
  for (const DataType type : detail::kAllDataTypes)
    numbers[NumpyName(type).c_str()] = int32_t{type};
  m.attr("type_numbers") = numbers;
  nb::list kinds;
  for (const std::string_view name : detail::kAttrKindNames) kinds.append(ToStr(ToAbi(name)));
  m.attr("attr_kinds") = nb::tuple(kinds);
  m.def("describe_types", DescribeTypes);
  m.def("describe_inputs", DescribeInputs);
  m.def("describe_node", [](const NodeHandle& handle) {
    const OF_Node& node = *OF_OperationNode(handle.operation);
    return DescribeNode(*OF_DescribeOp(FindOp(View(node.op)).get()), node);
  });

  nb::class_<FunctionSignature>(m, "FunctionSignature")
      .def(nb::init<nb::handle>())
      .def_prop_ro("generation",
                   [](const FunctionSignature& self) { return OF_OpGeneration(self.op()); })
      .def("match", Match)
      .def("types_for_numbers", TypesForNumbers)
      .def("to_arrays", ToArrays);

  nb::class_<BoundSignature>(m, "BoundSignature")
      .def(
          nb::init<const FunctionSignature&, const nb::tuple&, const nb::tuple&, const nb::dict&>(),
          nb::keep_alive<1, 2>())
      .def("key", &BoundSignature::Key)
      .def("infer", &BoundSignature::Infer)
      .def("trace_gradient", &BoundSignature::Trace<false>)
      .def("trace_tangents", &BoundSignature::Trace<true>)
      .def("attrs",
           [](const BoundSignature& self) { return AttrsOf(self.signature().info(), self.node()); })
      .def("output_sizes",
           [](const BoundSignature& self) {
             return SizesOf(self.node(), OutputsOf(self.signature().info()), true);
           })
      .def("output_types",
           [](const BoundSignature& self) {
             return NameTypes(self.node().output_types, self.node().num_outputs);
           })
      .def("pack", [](const BoundSignature& self, const nb::list& tensors, bool in_place) {
        return self.signature().Pack(self.node(), tensors, in_place);
      });
}

}  // namespace opforge::python
