// The names of wrappers, by one rule for every language.
//
// A name is spelt in the language's style. If that is a keyword, a name that the wrapper uses for
// itself, or already taken, underscores are appended until it is free. Names that need no
// underscore are given out first; then ops go in the order of their own names, and inputs before
// attrs. So in Python, Conv2D is `conv2d`, Conv2d beside it is `conv2d_`, and an attr called `name`
// is `name_`.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_NAMING_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_NAMING_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "framework/binding/parameters.h"
#include "framework/host/registry/op.h"
#include "toolchain/wrappers/language.h"

namespace opforge::toolchain {

using binding::IsOptional;
using binding::IsRequired;

// Names that must differ from each other.
class NameScope {
 public:
  NameScope(const Language& language, const NameStyle& style);

  // One name for each of `wanted`, which are spelt already.
  std::vector<std::string> Claim(std::vector<std::string> wanted);

 private:
  std::set<std::string> taken_;
};

// The vectors run parallel to the op's.
struct Wrapper {
  const std::string& NameOf(const binding::Parameter& parameter) const {
    return (parameter.is_attr ? attrs : inputs)[parameter.index];
  }

  const host::OpDef* op = nullptr;
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> attrs;
  std::vector<std::string> outputs;
  std::string registered_name;  // Finds the op, whichever other libraries are loaded.
};

// One for each of the library's ops. The prefix that it was loaded under is not part of the names.
std::vector<Wrapper> NameWrappers(const host::Library& library, const Language& language);

// The scope in which the wrappers are declared, with their names taken.
NameScope ScopeOf(const std::vector<Wrapper>& wrappers, const Language& language);

// Whether `word` is one of the language's keywords.
bool IsKeyword(const Language& language, std::string_view word);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_NAMING_H_
