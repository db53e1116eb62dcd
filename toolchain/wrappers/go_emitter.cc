// Emits a Go file of functions over op.Scope, laid out as gofmt would. As in C++, an attr that is
// not set is not sent, so no default is ever spelt in Go.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "framework/host/text/strings.h"
#include "toolchain/wrappers/attr_types.h"
#include "toolchain/wrappers/emitter.h"
#include "toolchain/wrappers/naming.h"
#include "toolchain/wrappers/spec_text.h"
#include "toolchain/wrappers/spelling.h"
#include "toolchain/wrappers/text.h"

namespace opforge::toolchain {
namespace {

using Lines = std::vector<std::string>;

std::string CommentLines(std::string_view text, std::string_view opening) {
  // Go takes a comment line that starts with this word for a build constraint.
  const std::string printable = absl::StrReplaceAll(Printable(text), {{"+build", "\\x2bbuild"}});
  std::string comment;
  for (const std::string_view line : TrimmedLines(printable)) {
    StrAppend(&comment, line.empty() ? "//" : opening, line, "\n");
  }
  return comment;
}

// Whether gofmt leaves the text alone. It rewrites indents, doubled quotes, and whatever looks like
// a heading or the definition of a link.
bool IsProse(std::string_view text) {
  for (const std::string_view paragraph : Split(text, "\n\n")) {
    if (paragraph.empty() || (paragraph.back() != '.' && paragraph.back() != ':')) return false;
    for (const std::string_view line : Split(paragraph, "\n")) {
      if (line.empty() || line.find_first_of(" \t#[") == 0) return false;
    }
  }
  return text.find("''") == text.npos && text.find("``") == text.npos;
}

// Paragraphs of prose, and then a preformatted block, which keeps any text as it is.
std::string DocComment(const Lines& prose, const Lines& block) {
  return StrCat(CommentLines(StrJoin(prose, "\n\n"), "// "), block.empty() ? "" : "//\n",
                CommentLines(StrJoin(block, "\n\n"), "//\t"));
}

std::string TypeOf(const host::AttrDef& attr) {
  return StrCat(attr.is_list ? "[]" : "", TypesOf(attr).go);
}

const char* TypeOf(const host::ArgDef& argument) {
  return argument.is_list() ? "opforge.OutputList" : "opforge.Output";
}

std::string Doc(const Wrapper& wrapper) {
  const host::OpDef& op = *wrapper.op;
  Lines prose = {StrCat(wrapper.name, " adds the op ", op.name, ".")}, block;
  const auto add = [&](const char* title, const std::string& text) {
    if (text.empty()) return;
    if (IsProse(text)) return prose.push_back(text);
    block.push_back(StrCat(title, "\n  ", absl::StrReplaceAll(text, {{"\n", "\n  "}})));
  };
  add("Summary:", op.summary);
  add("Details:", op.description);
  if (op.deprecation) {
    const bool is_prose = !op.deprecation->empty() && IsProse(*op.deprecation);
    prose.push_back("Deprecated: " + (is_prose ? *op.deprecation : "the op is no longer kept."));
    if (!is_prose) add("Why it is deprecated:", *op.deprecation);
  }
  DescribeSignature(op, &block);
  return DocComment(prose, block);
}

// A type for the op's optional attrs, and a function for each.
std::string Options(const Wrapper& wrapper, const std::string& type, NameScope* globals) {
  std::string text = StrCat("\n// ", type, " is an optional attr of [", wrapper.name, "].\ntype ",
                            type, " struct {\n\tname  string\n\tvalue any\n}\n");
  for (const host::AttrDef& attr : wrapper.op->attrs) {
    if (!IsOptional(attr)) continue;
    const std::string name = globals->Claim({wrapper.name + UpperCamelCase(attr.name)})[0];
    StrAppend(&text, "\n", DocComment({name + " sets this attr:"}, {Describe(attr)}), "func ", name,
              "(value ", TypeOf(attr), ") ", type, " {\n\treturn ", type, "{\"", attr.name,
              "\", value}\n}\n");
  }
  return text;
}

std::string Function(const Wrapper& wrapper, const Language& go, const char* scope_type,
                     const std::string& options_type) {
  const host::OpDef& op = *wrapper.op;
  Lines parameters = {StrCat("scope *", scope_type)}, attrs, results, values;
  for (const binding::Parameter& parameter : binding::ParametersOf(op)) {
    const std::string& name = wrapper.NameOf(parameter);
    if (!parameter.is_attr) {
      // An Input may be nil.
      const host::ArgDef& input = op.inputs[parameter.index];
      parameters.push_back(StrCat(name, " ", input.is_optional ? "opforge.Input" : TypeOf(input)));
    } else if (parameter.is_required) {
      parameters.push_back(StrCat(name, " ", TypeOf(op.attrs[parameter.index])));
      attrs.push_back(StrCat("\"", op.attrs[parameter.index].name, "\": ", name));
    }
  }
  // Results share the parameters' scope.
  NameScope locals(go, go.parameter);
  locals.Claim(wrapper.inputs);
  locals.Claim(wrapper.attrs);
  const Lines names = locals.Claim(wrapper.outputs);
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    results.push_back(StrCat(names[i], " ", TypeOf(op.outputs[i])));
    values.push_back(StrCat("node.NamedOutput", op.outputs[i].is_list() ? "s" : "", "(\"",
                            op.outputs[i].name, "\")"));
  }

  std::string body, spec = StrCat("Type: \"", wrapper.registered_name, "\"");
  if (!op.inputs.empty()) {
    StrAppend(&spec, ", Input: []opforge.Input{", StrJoin(wrapper.inputs, ", "), "}");
  }
  if (!attrs.empty() || !options_type.empty()) {
    body = StrCat("\tattrs := map[string]any{", StrJoin(attrs, ", "), "}\n");
    spec += ", Attrs: attrs";
  }
  if (!options_type.empty()) {
    parameters.push_back("options ..." + options_type);
    body += "\tfor _, option := range options {\n\t\tattrs[option.name] = option.value\n\t}\n";
  }
  StrAppend(&body,
            values.empty() ? "\treturn " : "\tnode := ", "scope.AddOperation(opforge.OpSpec{", spec,
            "})\n");
  if (!values.empty()) StrAppend(&body, "\treturn ", StrJoin(values, ", "), "\n");
  return StrCat("\n", Doc(wrapper), "func ", wrapper.name, "(", StrJoin(parameters, ", "), ") ",
                results.empty() ? "*opforge.Operation" : StrCat("(", StrJoin(results, ", "), ")"),
                " {\n", body, "}\n");
}

// Go passes over a file whose name starts with "_" or ends as in "_test.go" and "_arm.go".
std::string StemOf(const std::string& name) {
  std::string stem = MacroCase(name);
  absl::AsciiStrToLower(&stem);
  if (stem.size() > 4 && stem.substr(stem.size() - 4) == "_gen") stem.resize(stem.size() - 4);
  return IsIdentifier(stem) ? stem : "ops" + stem;
}

}  // namespace

Status EmitGo(const host::Library& library, const EmitOptions& options,
              std::vector<GeneratedFile>* files) {
  const Language& go = *FindLanguage("go");
  const std::string stem = StemOf(options.name);
  std::string package = options.name_space;
  if (package.empty()) {
    package =
        NameScope(go, {nullptr, "init main"}).Claim({absl::StrReplaceAll(stem, {{"_", ""}})})[0];
  } else if (!IsIdentifier(package) || IsKeyword(go, package)) {
    return errors::InvalidArgument("'", package, "' is not the name of a Go package, such as ops.");
  }

  const std::vector<Wrapper> wrappers = NameWrappers(library, go);
  NameScope globals = ScopeOf(wrappers, go);

  // The standard ops' wrappers lie beside Scope itself.
  const bool is_standard = library.digest.empty() && package == "op";
  std::string text = StrCat("// ", kGeneratedMark, "\n\npackage ", package, "\n");
  if (!wrappers.empty()) {
    text +=
        is_standard ? "\nimport \"opforge\"\n" : "\nimport (\n\t\"opforge\"\n\t\"opforge/op\"\n)\n";
  }
  for (const Wrapper& wrapper : wrappers) {
    const std::vector<host::AttrDef>& attrs = wrapper.op->attrs;
    const bool has_options = std::any_of(attrs.begin(), attrs.end(), IsOptional);
    const std::string type = has_options ? globals.Claim({wrapper.name + "Attr"})[0] : "";
    if (has_options) text += Options(wrapper, type, &globals);
    text += Function(wrapper, go, is_standard ? "Scope" : "op.Scope", type);
  }
  files->push_back({stem + "_gen.go", std::move(text)});
  return Status();
}

}  // namespace opforge::toolchain
