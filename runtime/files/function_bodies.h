// The functions of a graph's file, checked and with their names resolved, so that calls can be
// inlined.

#ifndef OPFORGE_RUNTIME_FILES_FUNCTION_BODIES_H_
#define OPFORGE_RUNTIME_FILES_FUNCTION_BODIES_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

struct FunctionBody {
  // `source` is an index into the function's arguments followed by its nodes.
  struct Edge {
    size_t source = 0;
    int64_t output = 0;
    bool is_control = false;
  };

  // The size of one inlined copy, including all that the function calls. The counts are doubles so
  // that they cannot overflow.
  struct Cost {
    int depth = 1;
    double nodes = 0;
    double names = 0;         // One name for each node, and one for each of its inputs.
    size_t longest_name = 0;  // This leaves out the name of the call.
    double other_bytes = 0;
  };

  const GraphFile::Function* function = nullptr;
  std::vector<std::vector<Edge>> inputs;     // There is one list for each node.
  std::vector<const FunctionBody*> callees;  // A node that is no call has null here.
  std::vector<Edge> results;
  std::vector<Edge> effects;
  std::unordered_map<std::string_view, int64_t> result_indices;
  Cost cost;
};

// Returns the function that a node calls, or an empty name if it is no call. A call is a
// PartitionedCall, a StatefulPartitionedCall, or a node whose op is the name of a function.
std::string_view CalleeOf(const GraphFile::Node& node, const GraphFile& file,
                          const host::Snapshot& ops);

// Borrows the file's functions and the ops.
class FunctionBodies {
 public:
  static constexpr int kMaxDepth = 100;

  FunctionBodies(const GraphFile* file, const host::Snapshot* ops) : file_(*file), ops_(*ops) {}

  // Gives the body that a node calls, or null if it is no call. After a failure, do not call this
  // again.
  Status FindCallee(const GraphFile::Node& node, const FunctionBody** body);

 private:
  using Sources = std::unordered_map<std::string_view, size_t>;

  Status Prepare(FunctionBody* body);
  Status Resolve(std::string_view input, const FunctionBody& body, const Sources& sources,
                 FunctionBody::Edge* edge) const;

  const GraphFile& file_;
  const host::Snapshot& ops_;
  std::map<std::string_view, FunctionBody> bodies_;
  std::vector<std::string_view> open_;  // These functions are being prepared, the outermost first.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_FUNCTION_BODIES_H_
