#include "checker/values/op_arguments.h"

#include "checker/values/json_attr.h"
#include "checker/values/json_tensor.h"
#include "checker/values/tensor_source.h"
#include "opforge/cc/signature.h"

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
  Binder(const OF_Op* op, const Json& values)
      : handle_(op), op_(*OF_DescribeOp(op)), values_(values) {}

  Status Bind(OpArguments* arguments) const {
    OPFORGE_RETURN_IF_ERROR(CheckNames());
    detail::Signature& signature = arguments->signature;
    OPFORGE_RETURN_IF_ERROR(ReadAttrs(&signature.attrs));
    for (const OF_ArgInfo* input : inputs())
      signature.argument_sizes.push_back(static_cast<int32_t>(TensorsOf(*input).size()));

    std::vector<OF_Operand> operands;
    OPFORGE_RETURN_IF_ERROR(ForEachTensor([&](const OF_ArgInfo& input, const Json& json) {
      if (!IsTypeStated(input)) OPFORGE_RETURN_IF_ERROR(CheckIsQuoted(json));
      return OperandFromJson(json, &operands.emplace_back());
    }));
    std::vector<OF_TypeChoice> choices(operands.size());
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_ChooseInputTypes(
        handle_, detail::AbiSignature(signature), operands.data(), choices.data())));

    return ForEachTensor([&](const OF_ArgInfo& /*input*/, const Json& json) {
      // A type that the op does not allow is left for the host, which lists those that it does.
      const size_t i = arguments->inputs.size();
      const int32_t dtype = choices[i].dtype != OF_INVALID ? choices[i].dtype : operands[i].dtype;
      Tensor tensor;
      OPFORGE_RETURN_IF_ERROR(TensorFromJson(json, static_cast<DataType>(dtype), &tensor));
      signature.input_types.push_back(tensor.dtype());
      arguments->inputs.push_back(detail::ToAbiForm(tensor));
      return Status();
    });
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
      if (input->is_optional != 0) continue;
      if (json == nullptr) return fail(StrCat("the input '", name, "' is not given"));
      if (IsList(*input) && json->kind != Json::kList) {
        return fail(StrCat("the input '", name, "' takes a list of tensors, but got ", *json));
      }
    }
    return Status();
  }

  Span<Json> TensorsOf(const OF_ArgInfo& input) const {
    const Json* json = values_.Find(View(input.name));
    if (input.is_optional != 0 && (json == nullptr || json->kind == Json::kNull)) return {};
    return IsList(input) ? Span<Json>(json->items) : Span<Json>(json, 1);
  }

  Status ReadAttrs(AttrList* attrs) const {
    for (const OF_AttrInfo* attr : Span<const OF_AttrInfo*>(op_.attrs, op_.num_attrs)) {
      const Json* json = values_.Find(View(attr->name));
      if (json == nullptr) continue;
      auto& [name, value] = attrs->emplace_back(View(attr->name), AttrValue());
      OPFORGE_RETURN_IF_ERROR(errors::InContext(AttrFromJson(*json, *attr, &value), "attr ", name));
    }
    return Status();
  }

  // Whether the spec or the command line gives the input's type, or its default is string.
  bool IsTypeStated(const OF_ArgInfo& input) const {
    if (input.type_attr < 0) return true;
    const OF_AttrInfo& attr = *op_.attrs[input.type_attr];
    return values_.Find(View(attr.name)) != nullptr ||
           (attr.default_value != nullptr &&
            *static_cast<const int32_t*>(attr.default_value->values) == OF_STRING);
  }

  // A failure of `visit(input, tensor)` gets the input's name.
  template <typename Visit>
  Status ForEachTensor(Visit visit) const {
    for (const OF_ArgInfo* input : inputs()) {
      for (const Json& json : TensorsOf(*input))
        OPFORGE_RETURN_IF_ERROR(
            errors::InContext(visit(*input, json), "input ", View(input->name)));
    }
    return Status();
  }

  const OF_Op* handle_;
  const OF_OpInfo& op_;
  const Json& values_;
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

Status BindArguments(const OF_Op* op, const Json& values, OpArguments* arguments) {
  return errors::InContext(Binder(op, values).Bind(arguments), View(OF_DescribeOp(op)->name));
}

}  // namespace opforge::cli
