// What the tests of this folder share: versions of the plugin, and a short way to add a node.

#ifndef OPFORGE_TESTS_ROBUSTNESS_FIXTURE_H_
#define OPFORGE_TESTS_ROBUSTNESS_FIXTURE_H_

#include <fstream>
#include <string>
#include <string_view>

#include "loader/testing/edits.h"
#include "opforge/testing.h"

namespace opforge {

// The path of a new copy of the plugin, whose AddVersion adds `version`.
inline std::string WritePlugin(int version) {
  static const std::string built = BytesOf("tests/robustness/strain_ops.so");
  const std::string path = StrCat(::testing::TempDir(), "/strain_ops_", version, ".so");
  std::ofstream(path, std::ios::binary) << Edited(built, VersionText(0), VersionText(version));
  return path;
}

// Adds a node none of whose arguments is a list, and gives its first output.
inline Output Add(const Scope& scope, std::string_view op, const InputList& inputs = {},
                  const AttrList& attrs = {}) {
  NodeBuilder builder(scope, op);
  for (const Input& input : inputs) builder.Input(input);
  return builder.Attrs(attrs).Finish().output(0);
}

inline Output AddVariable(const Scope& scope) {
  return Add(scope, "VariableV2", {}, {{"dtype", DT_DOUBLE}, {"shape", PartialTensorShape()}});
}

inline OpTest::Result RunIn(Session* session, const detail::ListOf<Feed>& feeds,
                            const detail::ListOf<Fetch>& fetches,
                            const detail::ListOf<Target>& targets = {}) {
  OpTest::Result result;
  result.status = session->Run(feeds, fetches, targets, &result.outputs);
  return result;
}

}  // namespace opforge

#endif  // OPFORGE_TESTS_ROBUSTNESS_FIXTURE_H_
