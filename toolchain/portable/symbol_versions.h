// Reading and editing the symbol versions of a linked file. Each function takes any bytes, and
// finds nothing in those that are not a 64-bit ELF file with a table of sections.

#ifndef OPFORGE_TOOLCHAIN_PORTABLE_SYMBOL_VERSIONS_H_
#define OPFORGE_TOOLCHAIN_PORTABLE_SYMBOL_VERSIONS_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace opforge::toolchain {

struct Import {
  std::string name;
  std::string version;  // This is empty if the library that was linked against lacks the symbol.
};

// Returns what the file takes from other libraries, but would not find on an old system.
std::vector<Import> NewImportsOf(std::string_view file);

// Lets each new import for which `is_offered` holds bind to whichever version a system has. The
// file then no longer asks for the new versions that none of its imports has.
void DropVersions(const std::function<bool(const Import&)>& is_offered, std::string* file);

// Makes a copy of a system's library look to the linker as an old system's does: a symbol that is
// too new falls back on an older version of itself, or else is not found.
void HideNewExports(std::string* library);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_PORTABLE_SYMBOL_VERSIONS_H_
