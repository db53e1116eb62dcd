// The names that a SavedModel's signature gives to a graph's tensors. They are notes on the nodes,
// so a graph keeps them when it is saved.

#ifndef OPFORGE_RUNTIME_FILES_SIGNATURE_H_
#define OPFORGE_RUNTIME_FILES_SIGNATURE_H_

#include <string>
#include <vector>

#include "runtime/graph/graph.h"

namespace opforge::runtime {

// Each note is a list of strings such as "0:image": the index of an output, and its name.
inline constexpr char kSignatureInputsNote[] = "_signature_inputs";
inline constexpr char kSignatureOutputsNote[] = "_signature_outputs";

struct GraphSignature {
  struct Entry {
    std::string name;
    Output tensor;
  };

  // Both are sorted by name.
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
};

// Passes over any note that names no output of its node.
GraphSignature ReadSignature(const Graph& graph);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SIGNATURE_H_
