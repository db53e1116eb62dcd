#include "toolchain/wrappers/python_doc.h"

#include <absl/strings/str_replace.h>

#include <vector>

#include "toolchain/wrappers/text.h"

namespace opforge::toolchain {
namespace {

template <typename Def>
std::string Entry(const std::string& name, const Def& def) {
  return StrCat("\n    ", name, " (", TypeOf(def.spec), def.doc.empty() ? ")" : "): ",
                absl::StrReplaceAll(def.doc, {{"\n", "\n        "}}));
}

std::string Entries(const std::vector<std::string>& names, const std::vector<host::ArgDef>& defs) {
  std::string text;
  for (size_t i = 0; i < defs.size(); ++i) text += Entry(names[i], defs[i]);
  return text;
}

std::string AttrEntries(const Wrapper& wrapper, bool (*is_wanted)(const host::AttrDef&)) {
  std::string text;
  for (size_t i = 0; i < wrapper.attrs.size(); ++i) {
    if (is_wanted(wrapper.op->attrs[i])) text += Entry(wrapper.attrs[i], wrapper.op->attrs[i]);
  }
  return text;
}

}  // namespace

std::string PythonDoc(const Wrapper& wrapper) {
  const host::OpDef& op = *wrapper.op;
  std::string doc = op.summary.empty() ? StrCat("Runs the op ", op.name, ".") : op.summary;
  const auto add = [&](const char* title, const std::string& text) {
    if (!text.empty()) StrAppend(&doc, "\n\n", title, text);
  };
  add("Deprecated: ", op.deprecation.value_or(""));
  add("", op.description);
  add("Args:",
      StrCat(Entries(wrapper.inputs, op.inputs), AttrEntries(wrapper, IsRequired),
             AttrEntries(wrapper, IsOptional), "\n    name: The name of the node, in a graph."));
  add("Inferred from the inputs:",
      AttrEntries(wrapper, [](const host::AttrDef& attr) { return attr.inferred; }));
  add("Returns:", Entries(wrapper.outputs, op.outputs));
  return Printable(doc);
}

}  // namespace opforge::toolchain
