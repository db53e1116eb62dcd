// What naming needs to know of each language that wrappers are made for.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_LANGUAGE_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_LANGUAGE_H_

#include <string>
#include <string_view>

namespace opforge::toolchain {

// How one kind of name is written.
struct NameStyle {
  std::string (*spell)(std::string_view name);
  std::string_view reserved;  // Beyond the language's keywords; separated by spaces.
};

struct Language {
  std::string_view name;
  std::string_view keywords;  // And whatever else cannot be declared; separated by spaces.
  NameStyle function;
  NameStyle parameter;  // Inputs and attrs.
  NameStyle output;
};

// One of "cc", "go", "java" and "python", or null.
const Language* FindLanguage(std::string_view name);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_LANGUAGE_H_
