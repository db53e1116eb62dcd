// Emits a reference page.

#include <absl/strings/str_replace.h>

#include "framework/host/spec/attrs.h"
#include "toolchain/wrappers/emitter.h"
#include "toolchain/wrappers/markdown_text.h"
#include "toolchain/wrappers/naming.h"
#include "toolchain/wrappers/text.h"

namespace opforge::toolchain {
namespace {

using markdown::Code;
using markdown::OneLine;
using markdown::Paragraphs;

std::string Row(const std::vector<std::string>& cells) {
  const auto escape = [](const std::string& cell) {
    return absl::StrReplaceAll(cell, {{"|", "\\|"}});
  };
  return StrCat("| ", StrJoin(cells, " | ", escape), " |\n");
}

std::string Header(const std::vector<std::string>& titles) {
  return '\n' + Row(titles) + Row(std::vector<std::string>(titles.size(), "---"));
}

std::string ArgumentTable(const char* title, const std::vector<host::ArgDef>& arguments) {
  std::string table = arguments.empty() ? "" : Header({title, "Type", "Description"});
  for (const host::ArgDef& argument : arguments) {
    table += Row({Code(argument.name), Code(TypeOf(argument.spec)), OneLine(argument.doc)});
  }
  return table;
}

std::string AttrTable(const std::vector<host::AttrDef>& attrs) {
  std::string table = attrs.empty() ? "" : Header({"Attr", "Kind", "Default", "Description"});
  for (const host::AttrDef& attr : attrs) {
    std::string kind = Code(host::AttrKindName(attr.kind, attr.is_list));
    if (attr.allowed.kind() != 0) kind += " from " + Code(host::AttrToString(attr.allowed));
    if (attr.minimum)
      StrAppend(&kind, attr.is_list ? ", length" : ",", " at least ", *attr.minimum);
    const std::string value = attr.inferred      ? "from the inputs"
                              : IsRequired(attr) ? "required"
                                                 : Code(host::AttrToString(attr.default_value));
    table += Row({Code(attr.name), kind, value, OneLine(attr.doc)});
  }
  return table;
}

std::string Section(const host::Library& library, const Wrapper& cc, const Wrapper& python) {
  const host::OpDef& op = *cc.op;
  std::string text = StrCat("\n## ", Code(op.name), "\n", Paragraphs(op.summary));
  if (op.deprecation) StrAppend(&text, "\n**Deprecated.** ", OneLine(*op.deprecation), "\n");
  StrAppend(&text, Paragraphs(op.description), ArgumentTable("Input", op.inputs),
            ArgumentTable("Output", op.outputs), AttrTable(op.attrs), "\n");
  if (op.is_stateful) text += "- Stateful.\n";
  if (op.is_random) text += "- Random.\n";
  StrAppend(&text, "- C++: ", Code(cc.name), ". Python: ", Code(python.name), ".\n");

  // Kernels register in the order of linking, which must not show.
  std::set<std::string> kernels;
  for (const host::KernelDef& kernel : library.kernels) {
    if (kernel.op == op.name) kernels.insert(Code(kernel.DebugString()));
  }
  if (!kernels.empty()) StrAppend(&text, "- Kernels: ", StrJoin(kernels, "; "), ".\n");
  return text;
}

}  // namespace

Status EmitMarkdown(const host::Library& library, const EmitOptions& options,
                    std::vector<GeneratedFile>* files) {
  std::string page = StrCat("<!-- ", kGeneratedMark, " -->\n\n# ", Code(options.name), "\n");
  page += Header({"Op", "Summary"});
  for (const host::OpDef& op : library.ops) page += Row({Code(op.name), OneLine(op.summary)});

  const std::vector<Wrapper> cc = NameWrappers(library, *FindLanguage("cc"));
  const std::vector<Wrapper> python = NameWrappers(library, *FindLanguage("python"));
  for (size_t i = 0; i < cc.size(); ++i) page += Section(library, cc[i], python[i]);
  files->push_back({options.name + ".md", std::move(page)});
  return Status();
}

}  // namespace opforge::toolchain
