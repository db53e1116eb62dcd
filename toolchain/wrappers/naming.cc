#include "toolchain/wrappers/naming.h"

#include <utility>

#include "framework/host/registry/standard.h"
#include "framework/host/text/strings.h"

namespace opforge::toolchain {
namespace {

template <typename Def>
void Spell(const std::vector<Def>& defs, const NameStyle& style, std::vector<std::string>* names) {
  for (const Def& def : defs) names->push_back(style.spell(def.name));
}

}  // namespace

NameScope::NameScope(const Language& language, const NameStyle& style) {
  for (const std::string_view words : {language.keywords, style.reserved}) {
    for (const std::string_view word : Split(words, " ")) taken_.emplace(word);
  }
}

std::vector<std::string> NameScope::Claim(std::vector<std::string> wanted) {
  std::vector<std::string*> refused;
  for (std::string& name : wanted) {
    if (!taken_.insert(name).second) refused.push_back(&name);
  }
  for (std::string* name : refused) {
    while (!taken_.insert(*name).second) *name += '_';
  }
  return wanted;
}

std::vector<Wrapper> NameWrappers(const host::Library& library, const Language& language) {
  const size_t prefix_size = library.prefix.empty() ? 0 : library.prefix.size() + 1;
  std::vector<std::string> names;
  for (const host::OpDef& op : library.ops) {
    names.push_back(language.function.spell(op.name.substr(prefix_size)));
  }
  names = NameScope(language, language.function).Claim(std::move(names));

  const NameScope no_parameters(language, language.parameter);
  const NameScope no_outputs(language, language.output);
  std::vector<Wrapper> wrappers;
  for (const host::OpDef& op : library.ops) {
    std::vector<std::string> parameters, outputs;
    Spell(op.inputs, language.parameter, &parameters);
    Spell(op.attrs, language.parameter, &parameters);
    Spell(op.outputs, language.output, &outputs);
    parameters = NameScope(no_parameters).Claim(std::move(parameters));
    const auto first_attr = parameters.begin() + op.inputs.size();
    wrappers.push_back({&op,
                        names[wrappers.size()],
                        {parameters.begin(), first_attr},
                        {first_attr, parameters.end()},
                        NameScope(no_outputs).Claim(std::move(outputs)),
                        host::SureName(library, op)});
  }
  return wrappers;
}

NameScope ScopeOf(const std::vector<Wrapper>& wrappers, const Language& language) {
  NameScope scope(language, language.function);
  for (const Wrapper& wrapper : wrappers) scope.Claim({wrapper.name});
  return scope;
}

bool IsKeyword(const Language& language, std::string_view word) {
  return StrCat(" ", language.keywords, " ").find(StrCat(" ", word, " ")) != std::string::npos;
}

}  // namespace opforge::toolchain
