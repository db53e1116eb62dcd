// The edits of symbol versions that make_portable.py needs, each made in place.
//
//   lower_versions list FILE    Prints each import that old systems lack, and what can supply it.
//   lower_versions drop FILE    Drops the version of each import that something can supply.
//   lower_versions age LIBRARY  Hides the exports that old systems lack.

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "toolchain/portable/old_systems.h"
#include "toolchain/portable/symbol_versions.h"

using namespace opforge::toolchain;

namespace {

// Returns an old system's library, "compat" for the wheel's own, or "nothing".
std::string_view SupplierOf(const Import& import) {
  if (IsOfCxxLibrary(import.version) || HasStandIn(import.name) ||
      import.name == "__libc_start_main") {
    return "compat";
  }
  return OldHomeOf(import.name).empty() ? "nothing" : OldHomeOf(import.name);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string verb = argc == 3 ? argv[1] : "";
  std::stringstream content;
  if ((verb != "list" && verb != "drop" && verb != "age") ||
      !(content << std::ifstream(argv[2], std::ios::binary).rdbuf())) {
    std::cerr << "usage: lower_versions list|drop|age READABLE_FILE\n";
    return 2;
  }
  std::string file = content.str();
  if (verb == "list") {
    for (const Import& import : NewImportsOf(file))
      std::cout << import.name << ' ' << SupplierOf(import) << '\n';
    return 0;
  }
  if (verb == "age") {
    HideNewExports(&file);
  } else {
    DropVersions([](const Import& import) { return SupplierOf(import) != "nothing"; }, &file);
  }
  return std::ofstream(argv[2], std::ios::binary) << file << std::flush ? 0 : 1;
}
