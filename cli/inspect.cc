// opforge inspect: what a plugin defines, for people or as JSON.

#include "checker/values/json_attr.h"
#include "cli/plugin.h"
#include "toolchain/wrappers/text.h"

namespace opforge::cli {
namespace {

using detail::View;

Json Text(OF_String text) { return Json::String(View(text)); }
Json Integer(int64_t number) { return Json::Number(StrCat(number)); }
Json AttrOrNull(const OF_AttrValue* value) { return value ? AttrToJson(*value) : Json(); }

template <typename T, typename Describe>
Json ListOf(const T* items, int32_t count, Describe describe) {
  Json list = Json::List();
  for (const T& item : Span<T>(items, count)) list.items.push_back(describe(item));
  return list;
}

Json DescribeArgument(const OF_ArgInfo* argument) {
  return Json::Object()
      .Add("name", Text(argument->name))
      .Add("spec", Text(argument->spec))
      .Add("doc", Text(argument->doc))
      .Add("optional", Json::Bool(argument->is_optional))
      .Add("mutable", Json::Bool(argument->is_mutable))
      .Add("strided", Json::Bool(argument->is_strided));
}

Json DescribeAttr(const OF_AttrInfo* attr) {
  return Json::Object()
      .Add("name", Text(attr->name))
      .Add("spec", Text(attr->spec))
      .Add("doc", Text(attr->doc))
      .Add("inferred", Json::Bool(attr->inferred))
      .Add("required", Json::Bool(!attr->inferred && !attr->default_value))
      .Add("default", AttrOrNull(attr->default_value))
      .Add("allowed", AttrOrNull(attr->allowed))
      .Add("minimum", attr->minimum ? Integer(*attr->minimum) : Json());
}

Json DescribeOp(const OF_OpInfo* op) {
  return Json::Object()
      .Add("name", Text(op->name))
      .Add("source", Text(op->source))
      .Add("summary", Text(op->summary))
      .Add("description", Text(op->description))
      .Add("deprecation", op->is_deprecated ? Text(op->deprecation) : Json())
      .Add("stateful", Json::Bool(op->is_stateful))
      .Add("batchable", Json::Bool(op->is_batchable))
      .Add("random", Json::Bool(op->is_random))
      .Add("has_shape_rule", Json::Bool(op->has_shape_rule))
      .Add("inputs", ListOf(op->inputs, op->num_inputs, DescribeArgument))
      .Add("outputs", ListOf(op->outputs, op->num_outputs, DescribeArgument))
      .Add("attrs", ListOf(op->attrs, op->num_attrs, DescribeAttr));
}

Json DescribeKernel(const OF_KernelInfo* kernel) {
  Json constraints = Json::Object();
  for (const OF_Attr& attr : Span<OF_Attr>(kernel->constraints, kernel->num_constraints)) {
    constraints.Add(View(attr.name), AttrToJson(attr.value));
  }
  return Json::Object()
      .Add("op", Text(kernel->op))
      .Add("device", Text(kernel->device))
      .Add("constraints", std::move(constraints))
      .Add("host_memory", ListOf(kernel->host_memory, kernel->num_host_memory, Text))
      .Add("label", Text(kernel->label))
      .Add("priority", Integer(kernel->priority))
      .Add("async", Json::Bool(kernel->is_async))
      .Add("writes_all_outputs", Json::Bool((kernel->promises & OF_KERNEL_WRITES_ALL_OUTPUTS) != 0))
      .Add("source", Text(kernel->source));
}

Json DescribeGradient(const OF_GradientInfo* gradient) {
  return Json::Object()
      .Add("op", Text(gradient->op))
      .Add("differentiable", Json::Bool(gradient->is_differentiable))
      .Add("source", Text(gradient->source));
}

Json DescribeLibrary(const OF_LibraryInfo& library) {
  return Json::Object()
      .Add("path", Text(library.path))
      .Add("digest", Text(library.digest))
      .Add("abi_level", Integer(library.abi_level))
      .Add("cpu_levels", ListOf(library.cpu_levels, library.num_cpu_levels, Text))
      .Add("cpu_level", library.num_cpu_levels == 0 ? Json() : Text(library.cpu_level))
      .Add("ops", ListOf(library.ops, library.num_ops, DescribeOp))
      .Add("kernels", ListOf(library.kernels, library.num_kernels, DescribeKernel))
      .Add("gradients", ListOf(library.gradients, library.num_gradients, DescribeGradient));
}

// The text for people is made from the JSON, so that the two cannot disagree.

const std::string& Field(const Json& object, const char* key) { return object.Find(key)->text; }
const std::vector<Json>& Items(const Json& object, const char* key) {
  return object.Find(key)->items;
}

std::string KernelText(const Json& kernel) {
  std::string text = Field(kernel, "device");
  const Json& constraints = *kernel.Find("constraints");
  for (const std::string& attr : constraints.keys) {
    const auto name = [](const Json& type) { return type.text; };
    StrAppend(&text, ", ", attr, " = ", StrJoin(Items(constraints, attr.c_str()), " or ", name));
  }
  if (!Field(kernel, "label").empty()) StrAppend(&text, ", label ", *kernel.Find("label"));
  return text;
}

// Also serves an op that another library defines, to which this one adds a kernel or a gradient.
void AppendImplementations(const Json& library, const std::string& op, std::string* text) {
  for (const Json& kernel : Items(library, "kernels")) {
    if (Field(kernel, "op") == op) StrAppend(text, "  kernel    ", KernelText(kernel), "\n");
  }
  for (const Json& gradient : Items(library, "gradients")) {
    if (Field(gradient, "op") != op) continue;
    const bool exists = Field(gradient, "differentiable") == "true";
    StrAppend(text, "  gradient  ", exists ? Field(gradient, "source") : "none flows", "\n");
  }
}

std::string LibraryText(const Json& library) {
  std::string text =
      StrCat(Field(library, "path"), " (ABI level ", Field(library, "abi_level"), ")\n");
  if (const std::vector<Json>& levels = Items(library, "cpu_levels"); !levels.empty()) {
    StrAppend(&text,
              "CPU levels: ", StrJoin(levels, ", ", [](const Json& level) { return level.text; }),
              "; ", Field(library, "cpu_level"), " runs here\n");
  }
  Json shown = Json::Object();
  for (const Json& op : Items(library, "ops")) {
    StrAppend(&text, "\n", Field(op, "name"), " (", Field(op, "source"), ")\n");
    if (!Field(op, "summary").empty()) StrAppend(&text, "  ", Field(op, "summary"), "\n");
    if (op.Find("deprecation")->kind != Json::kNull) {
      StrAppend(&text, "  Deprecated: ", Field(op, "deprecation"), "\n");
    }
    for (const auto& [key, label] : {std::pair("inputs", "  input     "),
                                     {"outputs", "  output    "},
                                     {"attrs", "  attr      "}}) {
      for (const Json& part : Items(op, key)) {
        const bool is_new_value =
            key == std::string_view("outputs") && Field(part, "mutable") == "true";
        StrAppend(&text, label,
                  is_new_value ? "the new value of " + Field(part, "name") : Field(part, "spec"),
                  "\n");
      }
    }
    if (Field(op, "random") == "true") text += "  random\n";
    AppendImplementations(library, Field(op, "name"), &text);
    shown.Add(Field(op, "name"), {});
  }
  for (const char* key : {"kernels", "gradients"}) {
    for (const Json& part : Items(library, key)) {
      const std::string& op = Field(part, "op");
      if (shown.Find(op)) continue;
      StrAppend(&text, "\n", op, " (defined elsewhere)\n");
      AppendImplementations(library, op, &text);
      shown.Add(op, {});
    }
  }
  return text;
}

class InspectCommand : public LibraryCommand {
 public:
  Syntax syntax() override {
    return {"inspect", "List a plugin's ops, kernels and gradients",
            OptionsAfter({{"--json", &json_, "", "Print all that is known, as JSON"}}), ""};
  }

 private:
  Outcome RunOn(const OF_Library* library, std::string* output) override {
    const Json description = DescribeLibrary(*OF_DescribeLibrary(library));
    *output = json_ ? description.Dump() + "\n" : toolchain::Printable(LibraryText(description));
    return {};
  }

  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace opforge::cli
