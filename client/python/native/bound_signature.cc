// _core.Signature and _core.BoundSignature: what the bridges ask about an op without running it.
// Element types cross by NumPy's names for them, as a framework may have a type that NumPy lacks.

#include <string>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/numpy.h"
#include "client/python/native/signature.h"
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

// For the inputs and for the outputs, each argument's (is_ref, type, type_attr, type_list_attr,
// length_attr). For the attrs, each one's (default, allowed types).
nb::tuple DescribeTypes(nb::handle name) {
  const OpHandle op = FindOp(TextOf(name));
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

nb::dict AttrsOf(const Signature& signature, const OF_Node& node) {
  nb::dict attrs;
  for (const OF_AttrInfo* attr : signature.attrs()) {
    const OF_AttrValue* value = nullptr;
    Check(node.host->find_attr(&node, attr->name, 0, 0, &value));
    attrs[ToStr(attr->name)] = FromAttrWithTypeNames(*value);
  }
  return attrs;
}

// Gives the value of each input, and a dict of the attrs that were given.
nb::tuple Match(const Signature& signature, const nb::tuple& positional, const nb::dict& keywords) {
  std::vector<PyObject*> arguments;
  for (const nb::handle value : positional) arguments.push_back(value.ptr());
  for (const auto item : keywords) arguments.push_back(item.second.ptr());
  std::vector<PyObject*> values(signature.num_parameters());
  signature.Match(arguments.data(), positional.size(), nb::tuple(keywords.keys()).ptr(),
                  values.data());
  PyObject* const* value = values.data();
  nb::list inputs;
  while (inputs.size() < signature.num_inputs()) inputs.append(nb::handle(*value++));
  nb::dict attrs;
  for (const OF_AttrInfo* attr : signature.attrs()) {
    if (const nb::handle given = *value++) attrs[ToStr(attr->name)] = given;
  }
  return nb::make_tuple(inputs, attrs);
}

// Takes a value for each input argument, and gives an array for each tensor.
nb::list ToArrays(const Signature& signature, const nb::tuple& values) {
  if (values.size() != signature.num_inputs()) Refuse(kWrongValue, "wrong number of inputs");
  const Inputs inputs = signature.ReadInputs(PySequence_Fast_ITEMS(values.ptr()));
  nb::list arrays;
  signature.ForEachInput(inputs.argument_sizes, [&](size_t i, size_t /*argument*/) {
    arrays.append(inputs.operands[i].ToObject(inputs.types[i]));
  });
  return arrays;
}

// An op with its attrs and the types of its inputs.
class BoundSignature {
 public:
  // `signature` must outlive this.
  BoundSignature(const Signature& signature, const nb::tuple& argument_sizes,
                 const nb::tuple& input_types, const nb::dict& attrs)
      : signature_(signature) {
    size_t count = 0;
    for (const nb::handle size : argument_sizes) {
      count += sizes_.emplace_back(nb::cast<uint32_t>(size));
    }
    for (const nb::handle type : input_types) types_.push_back(ReadDataType(type));
    if (sizes_.size() != signature.num_inputs() || count != types_.size()) {
      Refuse(kWrongValue, View(signature.info().name), " was given the wrong number of inputs");
    }
    signature.CheckTypes(sizes_, types_);
    std::vector<PyObject*> values(signature.num_inputs());
    for (const OF_AttrInfo* attr : signature.attrs()) {
      values.push_back(PyDict_GetItem(attrs.ptr(), ToStr(attr->name).ptr()));
    }
    attrs_ = signature.ReadAttrs(values.data());
    bound_ = Run(nullptr);
  }

  const Signature& signature() const { return signature_; }
  const OF_Node& node() const { return *bound_->node; }

  nb::bytes Key() const {
    std::string key;
    attrs_.AppendKey(&key);
    return nb::bytes(key.data(), key.size());
  }

  // Gives a table of sizes, each as the fields of an OF_InferredSize from `origin` on, and for each
  // output None or its sizes' places in the table.
  nb::tuple Infer(const nb::tuple& shapes, const nb::tuple& values) const {
    if (shapes.size() != types_.size() || values.size() != types_.size()) {
      Refuse(kWrongValue, View(node().op), " needs a shape and a value for each input");
    }
    OF_AttrInfo as_shapes = {};
    as_shapes.kind = OF_ATTR_SHAPE;
    as_shapes.is_list = 1;
    Attrs read;
    read.Add(as_shapes, shapes);
    std::vector<Tensor> tensors(types_.size());
    std::vector<OF_KnownInput> known(types_.size());
    for (size_t i = 0; i < known.size(); ++i) {
      known[i].shape = static_cast<const OF_Shape*>(read.data()->value.values) + i;
      if (values[i].is_none()) continue;
      tensors[i] = ReadTensor(values[i], types_[i]);
      known[i].value = &tensors[i].abi();
    }
    return FromInference(*Run(known.data()));
  }

 private:
  using Inference = Owned<OF_Inference, OF_DeleteInference>;

  Inference Run(const OF_KnownInput* inputs) const {
    const OF_Signature abi = {sizeof(abi),
                              attrs_.size(),
                              attrs_.data(),
                              sizes_.data(),
                              reinterpret_cast<const int32_t*>(types_.data()),
                              static_cast<int32_t>(sizes_.size()),
                              nullptr};
    OF_Inference* inference = nullptr;
    Check(OF_InferShapes(signature_.op(), &abi, inputs, &inference));
    return Inference(inference);
  }

  static nb::tuple FromInference(const OF_Inference& inference) {
    nb::list sizes, shapes;
    for (int32_t i = 0; i < inference.num_sizes; ++i) {
      const OF_InferredSize& size = *inference.sizes[i];
      sizes.append(nb::make_tuple(size.origin, size.value, size.input, size.axis, size.operation,
                                  size.left, size.right));
    }
    for (int32_t i = 0; i < inference.node->num_outputs; ++i) {
      const OF_InferredShape& shape = *inference.outputs[i];
      nb::list places;
      for (int32_t axis = 0; axis < shape.rank; ++axis) places.append(shape.dims[axis]);
      shapes.append(shape.rank < 0 ? nb::none() : nb::object(places));
    }
    return nb::make_tuple(sizes, shapes);
  }

  const Signature& signature_;
  std::vector<int32_t> sizes_;
  std::vector<DataType> types_;
  Attrs attrs_;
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

  nb::class_<Signature>(m, "Signature")
      .def(nb::init<nb::handle>())
      .def_prop_ro("generation", [](const Signature& self) { return OF_OpGeneration(self.op()); })
      .def("match", Match)
      .def("to_arrays", ToArrays)
      .def("describe", [](const Signature& self, const NodeHandle& handle) {
        const OF_Node& node = *OF_OperationNode(handle.operation);
        return nb::make_tuple(SizesOf(node, InputsOf(self.info()), false), AttrsOf(self, node));
      });

  nb::class_<BoundSignature>(m, "BoundSignature")
      .def(nb::init<const Signature&, const nb::tuple&, const nb::tuple&, const nb::dict&>(),
           nb::keep_alive<1, 2>())
      .def("key", &BoundSignature::Key)
      .def("infer", &BoundSignature::Infer)
      .def("attrs",
           [](const BoundSignature& self) { return AttrsOf(self.signature(), self.node()); })
      .def("output_sizes",
           [](const BoundSignature& self) {
             return SizesOf(self.node(), OutputsOf(self.signature().info()), true);
           })
      .def("output_types",
           [](const BoundSignature& self) {
             return NameTypes(self.node().output_types, self.node().num_outputs);
           })
      .def("pack", [](const BoundSignature& self, const nb::list& tensors) {
        return self.signature().Pack(self.node(), tensors);
      });
}

}  // namespace opforge::python
