// The graph that a command is given: a file, or one signature of a SavedModel's folder.

#ifndef OPFORGE_CLI_GRAPH_SOURCE_H_
#define OPFORGE_CLI_GRAPH_SOURCE_H_

#include <string>

#include "cli/command.h"
#include "opforge/cc/files.h"

namespace opforge::cli {

class GraphSource {
 public:
  Option PathOption() {
    return {"graph", &path_, "GRAPH", "A graph's file, binary or text, or a SavedModel's folder",
            /*required=*/true};
  }
  Option SignatureOption() {
    return {"--signature", &signature_, "NAME",
            "A SavedModel's signature; by default serving_default"};
  }

  Status Load(Graph* graph) const {
    return signature_.empty() ? LoadGraph(path_, graph) : LoadGraph(path_, signature_, graph);
  }

 private:
  std::string path_;
  std::string signature_;
};

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_GRAPH_SOURCE_H_
