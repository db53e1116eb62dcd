// Emits a C++ header of functions over NodeBuilder. Types are named from the global namespace, as
// an op or a parameter may be called Scope or Output. A default is only ever shown in a comment:
// an attr that is not set is not sent, so the host applies the exact value.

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

std::string Comment(std::string_view text, std::string_view indent = "") {
  const std::string printable = Printable(text);
  std::string comment;
  for (const std::string_view line : TrimmedLines(printable)) {
    // A backslash at the end, or its trigraph, would draw the next line into the comment.
    const std::string_view end = line.substr(line.size() - std::min<size_t>(line.size(), 3));
    const bool continues = !line.empty() && (line.back() == '\\' || end == "?\?/");
    StrAppend(&comment, indent, line.empty() ? "//" : "// ", line, continues ? " //" : "", "\n");
  }
  return comment;
}

std::string ParameterType(const host::AttrDef& attr) {
  const std::string element(TypesOf(attr).cc);
  if (attr.is_list) return "const ::std::vector<" + element + ">&";
  if (attr.kind == OF_ATTR_STRING) return "::std::string_view";
  const bool is_large = attr.kind == OF_ATTR_SHAPE || attr.kind == OF_ATTR_TENSOR;
  return is_large ? "const " + element + "&" : element;
}

std::string OutputType(const host::ArgDef& output) {
  return output.is_list() ? "::opforge::OutputList" : "::opforge::Output";
}

std::string OutputGetter(const host::ArgDef& output) {
  return StrCat(output.is_list() ? ".outputs(" : ".output(", CStringLiteral(output.name), ")");
}

// `before`, the items and `after`: on one line if that fits, else with a line for each item.
std::string Wrap(const std::string& before, const Lines& items, std::string_view separator,
                 std::string_view indent, const std::string& after) {
  const std::string line = StrCat(before, StrJoin(items, separator), after);
  if (line.size() <= 100) return line + "\n";
  const std::string line_break = StrCat("\n", indent);
  return StrCat(before, line_break, StrJoin(items, StrCat(separator.substr(0, 1), line_break)),
                after, "\n");
}

class OpEmitter {
 public:
  // `globals` has the names of all the functions.
  OpEmitter(const Wrapper& wrapper, NameScope* globals) : wrapper_(wrapper), op_(*wrapper.op) {
    if (std::any_of(op_.attrs.begin(), op_.attrs.end(), IsOptional)) {
      attrs_class_ = OwnName(wrapper.name + "Attrs", globals);
    }
    if (op_.outputs.size() > 1) outputs_struct_ = OwnName(wrapper.name + "Outputs", globals);

    for (const binding::Parameter& parameter : binding::ParametersOf(op_)) {
      const std::string& name = wrapper.NameOf(parameter);
      if (!parameter.is_attr) {
        const host::ArgDef& input = op_.inputs[parameter.index];
        const char* kind = input.is_list()     ? "InputList"
                           : input.is_optional ? "OptionalInput"
                                               : "Input";
        parameters_.push_back(StrCat("const ::opforge::", kind, "& ", name));
        if (parameter.has_default) ++num_defaults_;
        calls_.push_back(StrCat(".", kind, "(", name, ")"));
      } else if (parameter.is_required) {
        const host::AttrDef& attr = op_.attrs[parameter.index];
        parameters_.push_back(ParameterType(attr) + " " + name);
        calls_.push_back(StrCat(".Attr(", CStringLiteral(attr.name), ", ", name, ")"));
      }
    }
  }

  std::string Emit() const {
    const std::string text =
        StrCat(AttrsClass(), OutputsStruct(), "\n", Doc(), ScopeFunction(), BuilderFunction());
    if (!GivesWay()) return text;
    return StrCat("\nnamespace standard {\n", text, "\n}  // namespace standard\n",
                  "using namespace standard;\n");
  }

 private:
  // A plugin's header may declare the same names. Those then hide the ones in a nested namespace,
  // and a plain function is preferred to a template.
  bool GivesWay() const { return wrapper_.registered_name != op_.name; }

  // A name for the wrapper's own use, which no parameter hides.
  std::string OwnName(std::string name, NameScope* scope) const {
    const auto has = [&name](const Lines& names) {
      return std::find(names.begin(), names.end(), name) != names.end();
    };
    while (has(wrapper_.inputs) || has(wrapper_.attrs)) name += '_';
    return scope ? scope->Claim({name})[0] : name;
  }

  std::string AttrsClass() const {
    if (attrs_class_.empty()) return "";
    std::string text = StrCat("\n// The attrs of ", wrapper_.name, " that have defaults.\nstruct ",
                              attrs_class_, " {\n");
    for (size_t i = 0; i < op_.attrs.size(); ++i) {
      const host::AttrDef& attr = op_.attrs[i];
      if (!IsOptional(attr)) continue;
      StrAppend(&text, Comment(Describe(attr), "  "), "  ", attrs_class_, "& ", wrapper_.attrs[i],
                "(", ParameterType(attr), " value) {\n    attrs[", CStringLiteral(attr.name),
                "] = value;\n    return *this;\n  }\n\n");
    }
    return text + "  ::std::map<::std::string, ::opforge::AttrValue> attrs;\n};\n";
  }

  std::string OutputsStruct() const {
    if (outputs_struct_.empty()) return "";
    std::string text = StrCat("\nstruct ", outputs_struct_, " {\n");
    for (size_t i = 0; i < op_.outputs.size(); ++i) {
      StrAppend(&text, "  ", OutputType(op_.outputs[i]), " ", wrapper_.outputs[i], ";\n");
    }
    return text + "};\n";
  }

  std::string Doc() const {
    Lines paragraphs = {op_.summary.empty() ? "Adds the op " + op_.name + "." : op_.summary};
    if (!op_.description.empty()) paragraphs.push_back(op_.description);
    DescribeSignature(op_, &paragraphs);
    return Comment(StrJoin(paragraphs, "\n\n"));
  }

  std::string Opening(const std::string& result, const Lines& parameters) const {
    return (GivesWay() ? "template <int = 0>\n" : "") +
           (op_.deprecation ? "[[deprecated(" + CStringLiteral(*op_.deprecation) + ")]]\n" : "") +
           Wrap(StrCat("inline ", result, " ", wrapper_.name, "("), parameters, ", ", "    ",
                ") {");
  }

  // The statement that adds the node, between `before` and `after`.
  std::string AddNode(const std::string& before, const char* scope, const char* attrs,
                      const std::string& after) const {
    Lines calls = calls_;
    if (attrs != nullptr) calls.push_back(StrCat(".Attrs(", attrs, ")"));
    calls.push_back(".Finish()");
    return Wrap(StrCat("  ", before, "::opforge::NodeBuilder(", scope, ", ",
                       CStringLiteral(wrapper_.registered_name), ")"),
                calls, "", "      ", after + ";");
  }

  std::string ScopeFunction() const {
    Lines parameters = parameters_;
    for (auto last = parameters.end() - num_defaults_; last != parameters.end(); ++last)
      *last += " = {}";
    parameters.insert(parameters.begin(), "const ::opforge::Scope& scope");
    const char* attrs = attrs_class_.empty() ? nullptr : "{attrs.attrs.begin(), attrs.attrs.end()}";
    if (attrs != nullptr) parameters.push_back("const " + attrs_class_ + "& attrs = {}");

    if (outputs_struct_.empty()) {
      const bool none = op_.outputs.empty();
      return Opening(none ? "::opforge::Operation" : OutputType(op_.outputs[0]), parameters) +
             AddNode("return ", "scope", attrs, none ? "" : OutputGetter(op_.outputs[0])) + "}\n";
    }
    const std::string node = OwnName("node", nullptr);
    Lines fields;
    for (const host::ArgDef& output : op_.outputs) fields.push_back(node + OutputGetter(output));
    return Opening(outputs_struct_, parameters) +
           AddNode("const auto " + node + " = ", "scope", attrs, "") +
           Wrap("  return {", fields, ", ", "      ", "};") + "}\n";
  }

  std::string BuilderFunction() const {
    Lines parameters = parameters_;
    parameters.push_back("const ::opforge::GraphDefBuilder::Options& opts");
    return "\n// The same for a GraphDefBuilder.\n" + Opening("::opforge::Node*", parameters) +
           AddNode("return opts.Keep(", "opts.scope()", "opts.attrs()", ")") + "}\n";
  }

  const Wrapper& wrapper_;
  const host::OpDef& op_;
  std::string attrs_class_;     // Empty if no attr is optional.
  std::string outputs_struct_;  // Empty unless there are several outputs.
  Lines parameters_;            // For the inputs and the required attrs,
  Lines calls_;                 // and the NodeBuilder calls that pass them on.
  int num_defaults_ = 0;  // The last of those parameters are optional inputs that may be left out.
};

}  // namespace

Status EmitCc(const host::Library& library, const EmitOptions& options,
              std::vector<GeneratedFile>* files) {
  const Language& cc = *FindLanguage("cc");
  const std::string name_space = options.name_space.empty() ? "opforge::ops" : options.name_space;
  for (const std::string_view part : Split(name_space, "::")) {
    if (IsIdentifier(part) && !IsKeyword(cc, part)) continue;
    return errors::InvalidArgument("'", name_space, "' is not a C++ namespace, such as my::ops.");
  }

  const std::vector<Wrapper> wrappers = NameWrappers(library, cc);
  NameScope globals = ScopeOf(wrappers, cc);

  // Two plugins may share a file name, but not an op.
  const std::string first_op = wrappers.empty() ? "" : wrappers[0].name;
  const std::string guard = MacroCase(StrCat(name_space, "_", options.name, "_", first_op, "_H_"));
  std::string text = StrCat("// ", kGeneratedMark, "\n\n#ifndef ", guard, "\n#define ", guard,
                            "\n\n#include <map>\n\n#include \"opforge/client.h\"\n\nnamespace ",
                            name_space, " {\n");
  for (const Wrapper& wrapper : wrappers) text += OpEmitter(wrapper, &globals).Emit();
  StrAppend(&text, "\n}  // namespace ", name_space, "\n\n#endif  // ", guard, "\n");
  files->push_back({options.name + ".h", std::move(text)});
  return Status();
}

}  // namespace opforge::toolchain
