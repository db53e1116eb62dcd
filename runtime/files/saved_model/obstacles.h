// Obstacles: all that keeps a signature from running, so that one message can list it.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_OBSTACLES_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_OBSTACLES_H_

#include <set>
#include <string>

#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Borrows the file, for its functions, and the ops.
class Obstacles {
 public:
  Obstacles(const GraphFile* file, const host::Snapshot* ops) : file_(*file), ops_(*ops) {}

  // `what` is a name in quotes, perhaps with more after it, and `why` is a sentence.
  void Add(const std::string& what, std::string_view why);

  // Records an obstacle if the node's op is missing or does not take its attrs. Each obstacle is
  // listed only for the first node that has it. The bodies of branches and loops are searched too.
  void Inspect(const GraphFile::Node& node);

  // The code is NOT_FOUND if loading plugins could remove every obstacle, and else UNIMPLEMENTED.
  Status ToStatus(std::string_view signature) const;

 private:
  void InspectOne(const GraphFile::Node& node);
  void InspectAttrs(const GraphFile::Node& node, const host::OpDef& def);

  const GraphFile& file_;
  const host::Snapshot& ops_;
  std::set<std::string> seen_;
  std::set<std::string_view> searched_functions_;
  std::string lines_;
  size_t count_ = 0;
  size_t num_missing_ops_ = 0;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_OBSTACLES_H_
