// Declares the op that the file $SPECS describes. Each line is a letter, a space and a text: i for
// an input, o for an output, a for an attr and d for the doc.

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "opforge/plugin_abi.h"

const OF_Manifest* OF_PluginManifest() {
  static std::vector<std::string> lines;
  std::ifstream file(std::getenv("SPECS"));
  for (std::string line; std::getline(file, line);) lines.push_back(line);

  static std::vector<OF_Clause> clauses;
  for (const std::string& line : lines) {
    const int32_t kind = line[0] == 'i'   ? OF_CLAUSE_INPUT
                         : line[0] == 'o' ? OF_CLAUSE_OUTPUT
                         : line[0] == 'a' ? OF_CLAUSE_ATTR
                                          : OF_CLAUSE_DOC;
    clauses.push_back({kind, 0, {line.data() + 2, line.size() - 2}, 0});
  }
  static OF_OpDecl op = {};
  op.struct_size = sizeof(op);
  op.statement = {OF_LITERAL("Large"), OF_LITERAL(__FILE__), __LINE__,
                  static_cast<int32_t>(clauses.size()), clauses.data()};
  static OF_Manifest manifest = {};
  manifest.struct_size = sizeof(manifest);
  manifest.abi_level = 1;
  manifest.ops = &op;
  return &manifest;
}
