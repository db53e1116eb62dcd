// A case as JSON: what `opforge call` reads, with repeated elements and with earlier calls.

#include "checker/case.h"
#include "checker/values/json_attr.h"
#include "checker/values/json_tensor.h"
#include "checker/values/op_arguments.h"
#include "checker/values/tensor_source.h"

namespace opforge::check {
namespace {

using detail::View;

// The fewest elements that give the tensor when repeated, if those are few; else all of them.
int64_t PeriodOf(const Tensor& tensor) {
  const int64_t count = tensor.NumElements();
  for (int64_t period = 1; period <= std::min(kPeriod, count / 4); ++period) {
    int64_t i = period;
    while (i < count && SameElement(tensor, i, tensor, i - period)) ++i;
    if (i == count) return period;
  }
  return count;
}

// `is_typed` says that something else gives the type.
Json InputToJson(const Tensor& tensor, bool is_typed) {
  const int64_t count = tensor.NumElements(), period = count > 16 ? PeriodOf(tensor) : count;
  // A string that stands alone could be taken for the name of a file.
  const bool is_lone_text = tensor.dims() == 0 && detail::IsText(tensor.dtype());
  if (count != 0 && period == count) return cli::TensorToJson(tensor, !is_typed || is_lone_text);
  return Json::Object()
      .Add("dtype", Json::String(DataTypeString(tensor.dtype())))
      .Add("shape", cli::ShapeToJson(tensor.shape()))
      .Add(count == 0 ? "values" : "repeat", cli::TensorToJson(Repeated(tensor, {period}), false));
}

Status ReadRepeated(Json* json) {
  const Json *type = json->Find("dtype"), *sizes = json->Find("shape");
  if (type == nullptr || sizes == nullptr || json->keys.size() != 3)
    return errors::InvalidArgument("'repeat' goes with a 'dtype' and a 'shape', and nothing else");
  DataType dtype = DT_INVALID;
  PartialTensorShape shape;
  Tensor pattern;
  OPFORGE_RETURN_IF_ERROR(cli::DataTypeFromJson(*type, &dtype));
  OPFORGE_RETURN_IF_ERROR(cli::ShapeFromJson(*sizes, &shape));
  OPFORGE_RETURN_IF_ERROR(cli::TensorFromJson(*json->Find("repeat"), dtype, &pattern));
  if (!shape.IsFullyDefined() || pattern.NumElements() == 0)
    return errors::InvalidArgument("'repeat' needs an element or more, and every size");
  json->tensor = std::make_shared<Tensor>(Repeated(pattern, SizesOf(shape)));
  return OkStatus();
}

// Gives the forms that are more than JSON their tensors.
Status ReadSource(Json* json) {
  if (json->Find("repeat") != nullptr) return ReadRepeated(json);
  if (json->kind != Json::kString || !cli::IsTensorSource(json->text)) return OkStatus();
  return cli::ReadTensorSource(std::string(json->text), json);
}

Status ReadInput(const OF_ArgInfo& input, Json* json) {
  if (!cli::IsList(input) || json->kind != Json::kList) return ReadSource(json);
  for (Json& item : json->items) OPFORGE_RETURN_IF_ERROR(ReadSource(&item));
  return OkStatus();
}

Json ResourceStandIn(const OF_ArgInfo& input) {
  Json json = Json::String("a resource");
  json.tensor = std::make_shared<Tensor>(Filled(DT_RESOURCE, {}, {1}));
  if (!cli::IsList(input)) return json;
  Json list = Json::List();
  list.items.push_back(json);
  return list;
}

Status ReadCalls(const Subjects& subjects, const Json& json, std::vector<Case>* calls) {
  const Status wrong =
      errors::InvalidArgument("'_before' takes a list such as [{\"Op\": {...}}], but got ", json);
  if (json.kind != Json::kList) return wrong;
  for (const Json& item : json.items) {
    if (item.keys.size() != 1 || item.items[0].Find("_before") != nullptr) return wrong;
    OPFORGE_RETURN_IF_ERROR(
        CaseFromJson(subjects, item.keys[0], item.items[0], &calls->emplace_back()));
  }
  return OkStatus();
}

}  // namespace

Json CaseToJson(const Case& call) {
  Json json = Json::Object();
  for (const auto& [name, value] : call.signature().attrs)
    json.Add(name, cli::AttrToJson(value.abi()));
  auto input = call.inputs.begin();
  for (size_t i = 0; i < call.argument_sizes.size(); input += call.argument_sizes[i++]) {
    const OF_ArgInfo& argument = *call.subject->inputs()[i];
    if (argument.dtype == DT_RESOURCE || (argument.is_optional && call.argument_sizes[i] == 0))
      continue;
    const bool is_typed = argument.dtype != DT_INVALID ||
                          (argument.type_attr >= 0 && call.attrs[argument.type_attr].kind() != 0);
    Json list = Json::List();
    for (int32_t item = 0; item < call.argument_sizes[i]; ++item)
      list.items.push_back(InputToJson(input[item], is_typed));
    json.Add(View(argument.name), std::move(cli::IsList(argument) ? list : list.items[0]));
  }
  Json before = Json::List();
  for (const Case& earlier : call.before)
    before.items.push_back(Json::Object().Add(earlier.subject->name(), CaseToJson(earlier)));
  if (!before.items.empty()) json.Add("_before", std::move(before));
  return json;
}

Status CaseFromJson(const Subject& subject, const Json& json, Case* call) {
  const std::string op = subject.name();
  if (json.kind != Json::kObject)
    return errors::InvalidArgument(op, ": a case is an object of inputs and attrs, but got ", json);
  *call = {&subject, std::vector<AttrValue>(subject.attrs().size()), {}, {}, "", {}};

  Json values = Json::Object();
  for (size_t i = 0; i < json.keys.size(); ++i) {
    if (json.keys[i] == "_kernel") {
      call->label = json.items[i].text;
    } else if (json.keys[i] != "_before") {
      values.Add(json.keys[i], json.items[i]);
    }
  }
  for (const OF_ArgInfo* input : subject.inputs()) {
    const std::string_view name = View(input->name);
    if (const Json* given = values.Find(name)) {
      const Status status = ReadInput(*input, &values.items[given - values.items.data()]);
      if (!status.ok()) return errors::InContext(status, op, ": input ", name);
    } else if (input->dtype == DT_RESOURCE) {
      values.Add(name, ResourceStandIn(*input));
    }
  }

  cli::OpArguments arguments;
  OPFORGE_RETURN_IF_ERROR(cli::BindArguments(subject.op.get(), values, &arguments));
  call->argument_sizes = arguments.signature.argument_sizes;
  for (const Tensor& input : arguments.inputs) call->inputs.push_back(detail::ToCppForm(input));
  for (const auto& [name, value] : arguments.signature.attrs) {
    for (size_t i = 0; i < call->attrs.size(); ++i) {
      if (View(subject.attrs()[i]->name) == name) call->attrs[i] = value;
    }
  }
  return OkStatus();
}

Status CaseFromJson(const Subjects& subjects, std::string_view op, const Json& json, Case* call) {
  const Subject* subject = nullptr;
  OPFORGE_RETURN_IF_ERROR(FindSubject(subjects, op, &subject));
  OPFORGE_RETURN_IF_ERROR(CaseFromJson(*subject, json, call));
  const Json* before = json.Find("_before");
  return before == nullptr ? OkStatus() : ReadCalls(subjects, *before, &call->before);
}

Status ExamplesFromJson(const Subjects& subjects, const Json& json, std::vector<Case>* examples) {
  if (json.kind != Json::kObject)
    return errors::InvalidArgument("expected an object such as {\"Op\": [{...}]}, but got ", json);
  for (size_t i = 0; i < json.keys.size(); ++i) {
    const Json& given = json.items[i];
    for (const Json& item : given.kind == Json::kList ? given.items : Span<Json>(&given, 1))
      OPFORGE_RETURN_IF_ERROR(
          CaseFromJson(subjects, json.keys[i], item, &examples->emplace_back()));
  }
  return OkStatus();
}

}  // namespace opforge::check
