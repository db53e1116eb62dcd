#include "checker/values/op_arguments.h"

#include "checker/values/json_attr.h"
#include "checker/values/json_tensor.h"
#include "checker/values/tensor_source.h"

namespace opforge::cli {
namespace {

using detail::View;

template <typename Info>
std::string Specs(const Info* const* infos, int32_t count) {
  const auto quote = [](const Info* info) { return StrCat("'", View(info->spec), "'"); };
  return count == 0 ? "none" : StrJoin(Span<const Info*>(infos, count), ", ", quote);
}

class Binder {
 public:
  Binder(const OF_OpInfo& op, const Json& values)
      : op_(op), values_(values), attrs_(op.num_attrs) {}

  Status Bind(OpArguments* arguments) {
    OPFORGE_RETURN_IF_ERROR(CheckNames());
    for (int32_t i = 0; i < op_.num_attrs; ++i) {
      const std::string name(View(op_.attrs[i]->name));
      const Json* json = values_.Find(name);
      if (json == nullptr) continue;
      OPFORGE_RETURN_IF_ERROR(
          errors::InContext(AttrFromJson(*json, *op_.attrs[i], &attrs_[i]), "attr ", name));
      arguments->attrs.emplace_back(name, attrs_[i]);
    }
    for (const OF_ArgInfo* input : inputs()) {
      OPFORGE_RETURN_IF_ERROR(
          errors::InContext(BindInput(*input, arguments), "input ", View(input->name)));
    }
    return Status();
  }

 private:
  Span<const OF_ArgInfo*> inputs() const {
    return {op_.inputs, static_cast<size_t>(op_.num_inputs)};
  }

  Status CheckNames() const {
    const auto fail = [this](const std::string& problem) {
      return errors::InvalidArgument(problem, ". Inputs: ", Specs(op_.inputs, op_.num_inputs),
                                     ". Attrs: ", Specs(op_.attrs, op_.num_attrs), ".");
    };
    for (const std::string& key : values_.keys) {
      bool known = false;
      for (const OF_ArgInfo* input : inputs()) known |= View(input->name) == key;
      for (int32_t i = 0; i < op_.num_attrs; ++i) known |= View(op_.attrs[i]->name) == key;
      if (!known) return fail(StrCat("there is no input or attr '", key, "'"));
    }
    for (const OF_ArgInfo* input : inputs()) {
      const std::string_view name = View(input->name);
      const Json* json = values_.Find(name);
      if (json == nullptr) return fail(StrCat("the input '", name, "' is not given"));
      if (IsList(*input) && json->kind != Json::kList) {
        return fail(StrCat("the input '", name, "' takes a list of tensors, but got ", *json));
      }
    }
    return Status();
  }

  Span<Json> TensorsOf(const OF_ArgInfo& input) const {
    const Json* json = values_.Find(View(input.name));
    return IsList(input) ? Span<Json>(json->items) : Span<Json>(json, 1);
  }

  // The type of the input's tensor with this index.
  Status TypeOf(const OF_ArgInfo& input, size_t index, DataType* dtype) {
    *dtype = static_cast<DataType>(input.dtype);
    if (*dtype != DT_INVALID) return Status();
    const bool shared = input.type_attr >= 0;
    const int32_t attr = shared ? input.type_attr : input.type_list_attr;
    const size_t slot = shared ? 0 : index;
    if (slot < attrs_[attr].types().size()) {
      *dtype = attrs_[attr].types()[slot];
      return Status();
    }

    std::vector<const Json*> sharers;
    for (const OF_ArgInfo* other : inputs()) {
      const Span<Json> tensors = TensorsOf(*other);
      if (other->type_list_attr == attr && index < tensors.size())
        sharers.push_back(&tensors[index]);
      if (other->type_attr != attr) continue;
      for (const Json& tensor : tensors) sharers.push_back(&tensor);
    }
    const OF_AttrValue* defaults = op_.attrs[attr]->default_value;
    const DataType preferred = defaults != nullptr && static_cast<int64_t>(slot) < defaults->count
                                   ? static_cast<const DataType*>(defaults->values)[slot]
                                   : DT_INVALID;
    OPFORGE_RETURN_IF_ERROR(InferType(sharers, op_.attrs[attr]->allowed, preferred, dtype));
    if (shared) attrs_[attr] = *dtype;
    return Status();
  }

  Status BindInput(const OF_ArgInfo& input, OpArguments* arguments) {
    const Span<Json> tensors = TensorsOf(input);
    arguments->argument_sizes.push_back(static_cast<int32_t>(tensors.size()));
    for (size_t i = 0; i < tensors.size(); ++i) {
      DataType dtype = DT_INVALID;
      Tensor tensor;
      OPFORGE_RETURN_IF_ERROR(TypeOf(input, i, &dtype));
      OPFORGE_RETURN_IF_ERROR(TensorFromJson(tensors[i], dtype, &tensor));
      arguments->inputs.push_back(detail::ToAbiForm(tensor));
    }
    return Status();
  }

  const OF_OpInfo& op_;
  const Json& values_;
  std::vector<AttrValue> attrs_;  // Parallel to the op's: those given, or inferred so far.
};

}  // namespace

Status ParseAssignments(const std::vector<std::string>& assignments, Json* values) {
  *values = Json::Object();
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return errors::InvalidArgument("Expected NAME=JSON, but got '", assignment,
                                     "'. A value with spaces needs the shell's quotes, and a ",
                                     "plugin needs --plugin before it.");
    }
    const std::string name = assignment.substr(0, equals);
    const std::string text = assignment.substr(equals + 1);
    if (values->Find(name)) return errors::InvalidArgument("'", name, "' is given twice.");
    Json value;
    if (IsTensorSource(text)) {
      OPFORGE_RETURN_IF_ERROR(errors::InContext(ReadTensorSource(text, &value), name));
    } else if (const Status parsed = ParseJson(text, &value); !parsed.ok()) {
      if (text.find_first_of("[{\"") != std::string::npos) {
        return errors::InContext(parsed, "The value of '", name, "' is not JSON");
      }
      value = Json::String(text);
      value.is_bare = true;
    }
    values->Add(name, std::move(value));
  }
  return Status();
}

Status BindArguments(const OF_OpInfo& op, const Json& values, OpArguments* arguments) {
  return errors::InContext(Binder(op, values).Bind(arguments), View(op.name));
}

}  // namespace opforge::cli
