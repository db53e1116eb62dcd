// Emits a Java class of static methods over NodeBuilder. It is ASCII, so javac reads it alike in
// every locale. As in C++, an attr that is not set is not sent, so no default is ever spelt in
// Java.

#include <algorithm>

#include "framework/host/text/strings.h"
#include "opforge/base/utf8.h"
#include "toolchain/wrappers/attr_types.h"
#include "toolchain/wrappers/emitter.h"
#include "toolchain/wrappers/naming.h"
#include "toolchain/wrappers/spelling.h"
#include "toolchain/wrappers/text.h"

namespace opforge::toolchain {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view kImports =
    "java.util.List opforge.DataType opforge.NodeBuilder opforge.Operation opforge.Output "
    "opforge.Scope opforge.Shape opforge.Tensor";
constexpr NameStyle kClassStyle = {
    UpperCamelCase,
    "DataType Deprecated List NodeBuilder Object Operation Output Scope Shape String Tensor"};

// Text as HTML for a Javadoc comment. Even there, javac acts on a backslash and a "u".
std::string Html(std::string_view text) {
  const std::string printable = Printable(text);
  std::string html;
  std::string_view rest = printable;
  for (char32_t code = 0; !rest.empty();) {
    rest.remove_prefix(detail::DecodeUtf8(rest, &code));
    const bool closes = code == '/' && !html.empty() && html.back() == '*';
    const bool is_plain = code < 0x80 && !closes && code != '@' && code != '\\';
    html += code == '<'   ? "&lt;"
            : code == '>' ? "&gt;"
            : code == '&' ? "&amp;"
            : is_plain    ? std::string(1, static_cast<char>(code))
                          : StrCat("&#", code, ";");
  }
  return html;
}

std::string Javadoc(const std::string& html) {
  if (html.size() <= 90 && html.find('\n') == html.npos) return StrCat("\n  /** ", html, " */\n");
  std::string comment = "\n  /**\n";
  for (const std::string_view line : TrimmedLines(html)) {
    StrAppend(&comment, line.empty() ? "   *" : "   * ", line, "\n");
  }
  return comment + "   */\n";
}

template <typename Def>
std::string Describe(const Def& def) {
  return StrCat("<code>", Html(def.spec), "</code>", def.doc.empty() ? "" : " ", Html(def.doc));
}

std::string TypeOf(const host::AttrDef& attr, const char* list_suffix) {
  return StrCat(TypesOf(attr).java, attr.is_list ? list_suffix : "");
}

const char* TypeOf(const host::ArgDef& argument) {
  return argument.is_list() ? "List<Output>" : "Output";
}

std::string Getter(const host::ArgDef& output) {
  return StrCat(output.is_list()     ? ".outputs(\""
                : output.is_optional ? ".optionalOutput(\""
                                     : ".output(\"",
                output.name, "\")");
}

class ClassEmitter {
 public:
  ClassEmitter(const std::vector<Wrapper>& wrappers, const Language& java, const std::string& name)
      : wrappers_(wrappers),
        methods_(ScopeOf(wrappers, java)),
        classes_(java, kClassStyle),
        name_(classes_.Claim({name})[0]) {}

  const std::string& name() const { return name_; }

  std::string Emit() {
    std::string members;
    for (const Wrapper& wrapper : wrappers_) {
      const std::string options = Options(wrapper, &members);
      const std::string result = Result(wrapper, &members);
      members += Method(wrapper, options, result);
    }
    std::string text;
    for (const std::string_view import : Split(kImports, " ")) {
      if (members.find(import.substr(import.rfind('.') + 1)) != members.npos)
        StrAppend(&text, "import ", import, ";\n");
    }
    return StrCat(text, "\n/** Each method adds a node to a graph. A plugin's ops must be loaded ",
                  "first. */\npublic final class ", name_, " {\n  private ", name_, "() {}\n",
                  members, "}\n");
  }

 private:
  std::string ClassFor(const Wrapper& wrapper, const char* suffix) {
    return classes_.Claim({UpperCamelCase(wrapper.name) + suffix})[0];
  }

  // Appends a type for the op's optional attrs and a method for each, and gives the type, if any.
  std::string Options(const Wrapper& wrapper, std::string* text) {
    std::string type;
    for (const host::AttrDef& attr : wrapper.op->attrs) {
      if (!IsOptional(attr)) continue;
      if (type.empty()) {
        type = ClassFor(wrapper, "Attr");
        StrAppend(text, Javadoc("An optional attr of {@link #" + wrapper.name + "}."),
                  "  public record ", type,
                  "(String name, Object value) implements NodeBuilder.Attr {}\n");
      }
      StrAppend(text, Javadoc("Sets " + Describe(attr)), "  public static ", type, " ",
                methods_.Claim({wrapper.name + UpperCamelCase(attr.name)})[0], "(",
                TypeOf(attr, "..."), " value) {\n    return new ", type, "(\"", attr.name,
                "\", value);\n  }\n");
    }
    return type;
  }

  // Gives the method's type. For several outputs, that is a record, which it appends.
  std::string Result(const Wrapper& wrapper, std::string* text) {
    const std::vector<host::ArgDef>& outputs = wrapper.op->outputs;
    if (outputs.size() < 2) return outputs.empty() ? "Operation" : TypeOf(outputs[0]);
    std::string type = ClassFor(wrapper, "Outputs");
    std::string doc = "The outputs of {@link #" + wrapper.name + "}.\n";
    Lines fields;
    for (size_t i = 0; i < outputs.size(); ++i) {
      StrAppend(&doc, "\n@param ", wrapper.outputs[i], " ", Describe(outputs[i]));
      fields.push_back(StrCat(TypeOf(outputs[i]), " ", wrapper.outputs[i]));
    }
    StrAppend(text, Javadoc(doc), "  public record ", type, "(", StrJoin(fields, ", "), ") {}\n");
    return type;
  }

  static std::string Method(const Wrapper& wrapper, const std::string& options,
                            const std::string& result) {
    const host::OpDef& op = *wrapper.op;
    std::string doc = Html(op.summary.empty() ? "Adds the op " + op.name + "." : op.summary) + "\n";
    if (!op.description.empty()) StrAppend(&doc, "\n<pre>\n", Html(op.description), "\n</pre>\n");
    Lines parameters;
    std::string node = StrCat("scope.add(\"", wrapper.registered_name, "\")");
    const auto add = [&](const std::string& type, const std::string& name,
                         const std::string& text) {
      parameters.push_back(type + " " + name);
      StrAppend(&doc, "\n@param ", name, " ", text);
    };
    add("Scope", "scope", "Where the node goes.");
    for (const binding::Parameter& parameter : binding::ParametersOf(op)) {
      const std::string& name = wrapper.NameOf(parameter);
      if (!parameter.is_attr) {
        const host::ArgDef& input = op.inputs[parameter.index];
        add(TypeOf(input), name, Describe(input));
        StrAppend(&node,
                  input.is_list()     ? ".inputs("
                  : input.is_optional ? ".optionalInput("
                                      : ".input(",
                  name, ")");
      } else if (parameter.is_required) {
        const host::AttrDef& attr = op.attrs[parameter.index];
        add(TypeOf(attr, "[]"), name, Describe(attr));
        StrAppend(&node, ".attr(\"", attr.name, "\", ", name, ")");
      }
    }
    if (!options.empty()) {
      add(options + "...", "options", "Values in place of the attrs' defaults.");
      node += ".attrs(options)";
    }
    if (op.outputs.size() == 1) doc += "\n@return " + Describe(op.outputs[0]);
    if (op.deprecation) doc += "\n@deprecated " + Html(*op.deprecation);

    const auto get = [](const host::ArgDef& output) { return "node" + Getter(output); };
    const std::string value = op.outputs.size() > 1
                                  ? StrCat("new ", result, "(", StrJoin(op.outputs, ", ", get), ")")
                              : op.outputs.empty() ? "node"
                                                   : get(op.outputs[0]);
    return StrCat(Javadoc(doc), op.deprecation ? "  @Deprecated\n" : "", "  public static ", result,
                  " ", wrapper.name, "(", StrJoin(parameters, ", "),
                  ") {\n    Operation node = ", node, ".build();\n    return ", value, ";\n  }\n");
  }

  const std::vector<Wrapper>& wrappers_;
  NameScope methods_;
  NameScope classes_;
  const std::string name_;
};

}  // namespace

Status EmitJava(const host::Library& library, const EmitOptions& options,
                std::vector<GeneratedFile>* files) {
  const Language& java = *FindLanguage("java");
  std::string folder;
  for (const std::string_view part : Split(options.name_space, ".")) {
    if (!IsIdentifier(part) || IsKeyword(java, part)) {
      return errors::InvalidArgument("'", options.name_space,
                                     "' is not a Java package, such as com.example.ops.");
    }
    StrAppend(&folder, part, "/");
  }
  std::string name = options.name;
  for (char& c : name) c = IsIdentifier(std::string{'_', c}) ? c : '_';
  name = UpperCamelCase(name);

  const std::vector<Wrapper> wrappers = NameWrappers(library, java);
  ClassEmitter emitter(wrappers, java, IsIdentifier(name) ? name : "Ops" + name);
  const std::string package = folder.empty() ? "" : "package " + options.name_space + ";\n\n";
  files->push_back({folder + emitter.name() + ".java",
                    StrCat("// ", kGeneratedMark, "\n\n", package, emitter.Emit())});
  return Status();
}

}  // namespace opforge::toolchain
