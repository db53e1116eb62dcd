// An op's arguments and attrs as plain text, for the comment on its wrapper.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_SPEC_TEXT_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_SPEC_TEXT_H_

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "toolchain/wrappers/naming.h"

namespace opforge::toolchain {

// A spec, and under it its doc.
template <typename Def>
std::string Describe(const Def& def) {
  return StrCat(def.spec, def.doc.empty() ? "" : "\n    ",
                absl::StrReplaceAll(def.doc, {{"\n", "\n    "}}));
}

// Appends a paragraph each for the inputs, the attrs that are not optional, and the outputs.
inline void DescribeSignature(const host::OpDef& op, std::vector<std::string>* paragraphs) {
  const auto add_list = [paragraphs](const char* title, const auto& defs) {
    const auto item = [](const auto& def) { return "\n  " + Describe(def); };
    if (!defs.empty()) paragraphs->push_back(title + StrJoin(defs, "", item));
  };
  std::vector<host::AttrDef> attrs;
  std::remove_copy_if(op.attrs.begin(), op.attrs.end(), std::back_inserter(attrs), IsOptional);
  add_list("Inputs:", op.inputs);
  add_list("Attrs:", attrs);
  add_list("Outputs:", op.outputs);
}

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_SPEC_TEXT_H_
