#include "client/python/native/function_signature.h"

#include <algorithm>

#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

Span<DataType> TypesIn(const OF_AttrValue& value) {
  return {static_cast<const DataType*>(value.values), static_cast<size_t>(value.count)};
}

constexpr OF_ArgInfo kSeed = [] {
  OF_ArgInfo seed = {};
  seed.dtype = OF_INT32;
  seed.type_attr = seed.type_list_attr = seed.length_attr = -1;
  seed.is_optional = 1;
  return seed;
}();

const char* Text(nb::handle text) { return PyUnicode_AsUTF8AndSize(text.ptr(), nullptr); }

}  // namespace

bool Inputs::AnyIsInGraph() const {
  return std::any_of(operands.begin(), operands.end(),
                     [](const Operand& operand) { return operand.is_in_graph(); });
}

FunctionSignature::FunctionSignature(nb::handle layout)
    : op_(FindOp(View(TextOf(layout.attr("op"))))),
      info_(OF_DescribeOp(op_.get())),
      function_(Text(layout.attr("function"))),
      inputs_(info_->inputs, info_->inputs + info_->num_inputs),
      tuple_type_(layout.attr("tuple_type")),
      in_place_tuple_type_(layout.attr("in_place_tuple_type")) {
  for (const nb::handle parameter : layout.attr("parameters")) {
    PyObject* name = parameter.inc_ref().ptr();
    PyUnicode_InternInPlace(&name);
    parameters_.push_back(nb::steal(name));
  }
  for (const OF_Parameter& parameter : Span(info_->parameters, info_->num_parameters)) {
    if (parameter.is_attr != 0) attrs_.push_back(info_->attrs[parameter.index]);
    is_required_.push_back(parameter.is_required != 0);
  }
  is_required_.push_back(false);  // For `name`.
  if (nb::cast<bool>(layout.attr("has_seed"))) {
    inputs_.push_back(&kSeed);
    is_required_.insert(is_required_.begin() + info_->num_inputs, false);
  }
  if (num_parameters() != num_inputs() + attrs_.size() + 1) {
    Refuse("FailedPreconditionError", function_, "(): code outside opforge.Library has replaced ",
           "the op '", View(info_->name), "'. Load its library again");
  }
  has_plain_inputs_ = std::none_of(inputs_.begin(), inputs_.end(), [](const OF_ArgInfo* input) {
    return IsList(*input) || input->is_optional != 0 || input->is_mutable != 0;
  });
  num_results_ = std::count_if(info_->outputs, info_->outputs + info_->num_outputs,
                               [](const OF_ArgInfo* output) { return output->is_mutable == 0; });
  returns_one_tensor_ = num_results_ == 1 && !IsList(*info_->outputs[0]);
}

void FunctionSignature::Match(PyObject* const* arguments, size_t num_positional, PyObject* keywords,
                              PyObject** values) const {
  const size_t count = num_parameters();
  if (num_positional > count) {
    Refuse(kWrongType, function_, "() takes at most ", count, " arguments, but got ",
           num_positional);
  }
  for (size_t i = 0; i < count; ++i) values[i] = i < num_positional ? arguments[i] : nullptr;
  for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
    const size_t i = FindParameter(PyTuple_GET_ITEM(keywords, k));
    if (values[i] != nullptr) {
      Refuse(kWrongType, function_, "() got two values for '", Text(parameters_[i]), "'");
    }
    values[i] = arguments[num_positional + k];
  }
  for (size_t i = 0; i < count; ++i) {
    if (is_required_[i] == 0) {
      if (values[i] == Py_None) values[i] = nullptr;
    } else if (values[i] == nullptr) {
      Refuse(kWrongType, function_, "() is missing the ", i < num_inputs() ? "input '" : "attr '",
             Text(parameters_[i]), "'. Its parameters are: ", StrJoin(parameters_, ", ", Text));
    }
  }
}

size_t FunctionSignature::FindParameter(PyObject* keyword) const {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].ptr() == keyword) return i;
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (PyUnicode_Compare(parameters_[i].ptr(), keyword) == 0) return i;
  }
  const std::string_view name = View(TextOf(keyword));
  const bool is_inferred = std::any_of(
      info_->attrs, info_->attrs + info_->num_attrs,
      [&](const OF_AttrInfo* attr) { return attr->inferred != 0 && View(attr->name) == name; });
  Refuse(kWrongType, function_, "() has no parameter '", name, "'",
         is_inferred ? ", as the inputs decide that attr" : "",
         ". Its parameters are: ", StrJoin(parameters_, ", ", Text));
}

std::string FunctionSignature::NameInput(size_t argument, int32_t index) const {
  return StrCat(function_, "(): input '", Text(parameters_[argument]),
                IsList(input(argument)) ? StrCat("[", index, "]'") : "'");
}

Inputs FunctionSignature::ReadInputs(PyObject* const* values) const {
  Inputs inputs;
  std::vector<nb::object> items;
  items.reserve(num_inputs());
  inputs.use.argument_sizes.reserve(num_inputs());
  for (size_t i = 0; i < num_inputs(); ++i) {
    const size_t before = items.size();
    if (!IsList(input(i))) {
      if (values[i] != nullptr) items.push_back(nb::borrow(values[i]));
    } else if (PyList_Check(values[i]) || PyTuple_Check(values[i])) {
      for (const nb::handle item : nb::handle(values[i])) items.push_back(nb::borrow(item));
    } else {
      Refuse(kWrongType, function_, "(): input '", Text(parameters_[i]),
             "' takes a list of tensors, but got ", Describe(values[i]));
    }
    inputs.use.argument_sizes.push_back(static_cast<int32_t>(items.size() - before));
  }
  inputs.operands.reserve(items.size());
  ForEachInput(inputs.use.argument_sizes,
               [&](size_t i, size_t /*argument*/) { inputs.operands.emplace_back(items[i]); });

  std::vector<DataType>& types = inputs.use.input_types;
  for (const Operand& operand : inputs.operands) types.push_back(operand.dtype());
  if (std::count(types.begin(), types.end(), DT_INVALID) == 0) return inputs;
  std::vector<OF_Operand> operands;
  for (const Operand& operand : inputs.operands) operands.push_back(operand.abi());
  const std::vector<OF_TypeChoice> choices = ChooseTypes(inputs.use, operands);
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] == DT_INVALID) types[i] = static_cast<DataType>(choices[i].dtype);
  }
  return inputs;
}

std::vector<OF_TypeChoice> FunctionSignature::ChooseTypes(
    const detail::Signature& use, const std::vector<OF_Operand>& operands) const {
  std::vector<OF_TypeChoice> choices(operands.size());
  Check(OF_ChooseInputTypes(op(), detail::AbiSignature(use), operands.data(), choices.data()));
  return choices;
}

AttrList FunctionSignature::ReadAttrs(PyObject* const* values) const {
  AttrList attrs;
  for (size_t a = 0, i = num_inputs(); a < attrs_.size(); ++a, ++i) {
    if (values[i] == nullptr) continue;
    InContext([&] { return StrCat(function_, "(): attr '", Text(parameters_[i]), "'"); },
              [&] { attrs.emplace_back(View(attrs_[a]->name), ReadAttr(*attrs_[a], values[i])); });
  }
  return attrs;
}

void FunctionSignature::CheckTypes(const detail::Signature& use) const {
  std::vector<OF_Operand> operands;
  for (const DataType dtype : use.input_types) operands.push_back(detail::ToOperand(dtype));
  const std::vector<OF_TypeChoice> choices = ChooseTypes(use, operands);
  std::vector<size_t> argument_of;
  ForEachInput(use.argument_sizes, [&](size_t i, size_t argument) {
    argument_of.push_back(argument);
    const DataType actual = use.input_types[i], wanted = static_cast<DataType>(choices[i].dtype);
    if (actual == wanted) return;
    const OF_ArgInfo& info = input(argument);
    if (info.dtype != OF_INVALID) RefuseToCast(actual, wanted);
    const OF_AttrInfo& attr = *info_->attrs[std::max(info.type_attr, info.type_list_attr)];
    if (wanted == DT_INVALID) {
      Refuse(kWrongType, "expected one of ", StrJoin(TypesIn(*attr.allowed), ", ", NumpyName),
             ", but got ", NumpyName(actual));
    }
    const char* other = Text(parameters_[argument_of[choices[i].decided_by]]);
    InContext([&] { return StrCat("it shares the type ", View(attr.name), " with '", other, "'"); },
              [&] { RefuseToCast(actual, wanted); });
  });
}

nb::object FunctionSignature::Pack(const OF_Node& node, const nb::list& tensors,
                                   bool in_place) const {
  nb::list results;
  for (const OF_ArgInfo* output :
       Span(info_->outputs, in_place ? num_results_ : info_->num_outputs)) {
    const ArgumentRange range(node, /*is_output=*/true, output->name);
    results.append(IsList(*output) ? Own(PyList_GetSlice(tensors.ptr(), range.begin, range.end))
                   : range.begin == range.end ? nb::object(nb::none())
                                              : nb::object(tensors[range.begin]));
  }
  if (results.size() <= 1) return results.empty() ? nb::object(nb::none()) : results[0];
  PyObject* type = (in_place ? in_place_tuple_type_ : tuple_type_).ptr();
  static const auto new_tuple = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  return Own(
      new_tuple(reinterpret_cast<PyTypeObject*>(type), nb::make_tuple(results).ptr(), nullptr));
}

}  // namespace opforge::python
