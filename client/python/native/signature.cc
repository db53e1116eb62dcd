#include "client/python/native/signature.h"

#include <algorithm>

#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

Span<DataType> TypesIn(const OF_AttrValue* value) {
  if (value == nullptr) return {};
  return {static_cast<const DataType*>(value->values), static_cast<size_t>(value->count)};
}

const char* Text(nb::handle text) { return PyUnicode_AsUTF8(text.ptr()); }

}  // namespace

bool Inputs::AnyIsInGraph() const {
  return std::any_of(operands.begin(), operands.end(),
                     [](const Operand& operand) { return operand.is_in_graph(); });
}

Signature::Signature(nb::handle layout)
    : op_(FindOp(TextOf(layout.attr("op")))),
      info_(OF_DescribeOp(op_.get())),
      function_(Text(layout.attr("function"))),
      tuple_type_(layout.attr("tuple_type")) {
  for (const nb::handle parameter : layout.attr("parameters")) {
    PyObject* name = parameter.inc_ref().ptr();
    PyUnicode_InternInPlace(&name);
    parameters_.push_back(nb::steal(name));
  }
  num_required_ = num_inputs();
  for (const nb::handle item : layout.attr("attrs")) {
    const auto index = nb::cast<int32_t>(item);
    if (index >= info_->num_attrs) break;
    attrs_.push_back(info_->attrs[index]);
    if (attrs_.back()->default_value == nullptr) ++num_required_;
  }
  if (num_parameters() != num_inputs() + attrs_.size() + 1) {
    Refuse("FailedPreconditionError", function_,
           "(): other code than opforge.Library has replaced ", "the op '", View(info_->name),
           "'. Load its library again");
  }
  has_list_inputs_ = std::any_of(info_->inputs, info_->inputs + num_inputs(),
                                 [](const OF_ArgInfo* input) { return IsList(*input); });
  returns_one_tensor_ = info_->num_outputs == 1 && !IsList(*info_->outputs[0]);
}

void Signature::Match(PyObject* const* arguments, size_t num_positional, PyObject* keywords,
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
    if (i >= num_required_) {
      if (values[i] == Py_None) values[i] = nullptr;
    } else if (values[i] == nullptr) {
      Refuse(kWrongType, function_, "() is missing the ", i < num_inputs() ? "input '" : "attr '",
             Text(parameters_[i]), "'. Its parameters are: ", StrJoin(parameters_, ", ", Text));
    }
  }
}

size_t Signature::FindParameter(PyObject* keyword) const {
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

std::string Signature::NameInput(size_t argument, int32_t index) const {
  return StrCat(function_, "(): input '", Text(parameters_[argument]),
                IsList(*info_->inputs[argument]) ? StrCat("[", index, "]'") : "'");
}

Inputs Signature::ReadInputs(PyObject* const* values) const {
  Inputs inputs;
  std::vector<nb::object> items;
  items.reserve(num_inputs());
  inputs.argument_sizes.reserve(num_inputs());
  for (size_t i = 0; i < num_inputs(); ++i) {
    const size_t before = items.size();
    if (!IsList(*info_->inputs[i])) {
      items.push_back(nb::borrow(values[i]));
    } else if (PyList_Check(values[i]) || PyTuple_Check(values[i])) {
      for (const nb::handle item : nb::handle(values[i])) items.push_back(nb::borrow(item));
    } else {
      Refuse(kWrongType, function_, "(): input '", Text(parameters_[i]),
             "' takes a list of tensors, but got ", Describe(values[i]));
    }
    inputs.argument_sizes.push_back(static_cast<int32_t>(items.size() - before));
  }
  inputs.operands.reserve(items.size());
  ForEachInput(inputs.argument_sizes,
               [&](size_t i, size_t /*argument*/) { inputs.operands.emplace_back(items[i]); });

  inputs.types.reserve(items.size());
  for (size_t argument = 0; argument < num_inputs(); ++argument) {
    const OF_ArgInfo& info = *info_->inputs[argument];
    DataType shared = static_cast<DataType>(info.dtype);
    for (int32_t position = 0; position < inputs.argument_sizes[argument]; ++position) {
      const size_t index = inputs.types.size();
      const DataType own = inputs.operands[index].dtype();
      if (own == DT_INVALID && (shared == DT_INVALID || info.type_list_attr >= 0)) {
        shared = TypeOfLiteral(inputs, index, info, position);
      }
      inputs.types.push_back(own != DT_INVALID ? own : shared);
    }
  }
  return inputs;
}

// That of a tensor which must have the same type. If all of those are literals, one that fits all.
DataType Signature::TypeOfLiteral(const Inputs& inputs, size_t index, const OF_ArgInfo& argument,
                                  int32_t position) const {
  const bool is_mixed = argument.type_list_attr >= 0;
  Demands demands = inputs.operands[index].demands();
  const Operand* first = inputs.operands.data();
  for (size_t a = 0; a < num_inputs(); first += inputs.argument_sizes[a++]) {
    const OF_ArgInfo& other = *info_->inputs[a];
    if (other.type_attr != argument.type_attr || other.type_list_attr != argument.type_list_attr) {
      continue;
    }
    const int32_t size = inputs.argument_sizes[a];
    for (int32_t i = is_mixed ? position : 0; i < size && (!is_mixed || i == position); ++i) {
      if (first[i].dtype() != DT_INVALID) return first[i].dtype();
      demands.Merge(first[i].demands());
    }
  }
  const OF_AttrInfo& attr = *info_->attrs[is_mixed ? argument.type_list_attr : argument.type_attr];
  const Span<DataType> defaults = TypesIn(attr.default_value);
  const size_t which = is_mixed ? position : 0;
  return demands.Choose(which < defaults.size() ? defaults[which] : DT_INVALID,
                        TypesIn(attr.allowed));
}

Attrs Signature::ReadAttrs(PyObject* const* values) const {
  Attrs attrs;
  for (size_t a = 0, i = num_inputs(); a < attrs_.size(); ++a, ++i) {
    if (values[i] == nullptr) continue;
    InContext([&] { return StrCat(function_, "(): attr '", Text(parameters_[i]), "'"); },
              [&] { attrs.Add(*attrs_[a], values[i]); });
  }
  return attrs;
}

void Signature::CheckTypes(Span<int32_t> argument_sizes, Span<DataType> types) const {
  struct Decision {
    DataType dtype = DT_INVALID;
    size_t argument = 0;
  };
  std::vector<Decision> decisions(info_->num_attrs);
  ForEachInput(argument_sizes, [&](size_t i, size_t argument) {
    const OF_ArgInfo& info = *info_->inputs[argument];
    if (info.dtype != OF_INVALID) {
      if (info.dtype != types[i]) RefuseToCast(types[i], static_cast<DataType>(info.dtype));
      return;
    }
    const OF_AttrInfo& attr = *info_->attrs[std::max(info.type_attr, info.type_list_attr)];
    const Span<DataType> allowed = TypesIn(attr.allowed);
    if (!allowed.empty() && std::count(allowed.begin(), allowed.end(), types[i]) == 0) {
      Refuse(kWrongType, "expected one of ", StrJoin(allowed, ", ", NumpyName), ", but got ",
             NumpyName(types[i]));
    }
    if (info.type_attr < 0) return;
    Decision& decision = decisions[info.type_attr];
    if (decision.dtype == DT_INVALID) decision = {types[i], argument};
    if (decision.dtype == types[i]) return;
    InContext(
        [&] {
          return StrCat("it shares the type ", View(attr.name), " with '",
                        Text(parameters_[decision.argument]), "'");
        },
        [&] { RefuseToCast(types[i], decision.dtype); });
  });
}

nb::object Signature::Pack(const OF_Node& node, const nb::list& tensors) const {
  nb::list results;
  for (const OF_ArgInfo* output : Span<const OF_ArgInfo*>(info_->outputs, info_->num_outputs)) {
    const ArgumentRange range(node, /*is_output=*/true, output->name);
    results.append(IsList(*output) ? Own(PyList_GetSlice(tensors.ptr(), range.begin, range.end))
                                   : nb::object(tensors[range.begin]));
  }
  if (results.size() <= 1) return results.empty() ? nb::object(nb::none()) : results[0];
  return Own(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(tuple_type_.ptr()),
                                 nb::make_tuple(results).ptr(), nullptr));
}

}  // namespace opforge::python
