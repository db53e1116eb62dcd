// A case as a node of a graph, for what an eager call cannot do. For a sandbox's child only.

#ifndef OPFORGE_CHECKER_IN_GRAPH_H_
#define OPFORGE_CHECKER_IN_GRAPH_H_

#include <vector>

#include "checker/execute.h"
#include "opforge/cc/scope.h"

namespace opforge::check {

// Runs the calls before it, and then the case on `inputs`, in a new session.
Status RunInGraph(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
                  std::vector<Result>* results);

// Feeds a case of Placeholder a tensor that fits its attrs, and gives what a node then reads of it.
Status FeedPlaceholder(const Case& call, std::vector<Result>* results);

// A failure goes to the scope's status.
Output AddPlaceholder(const Scope& scope, DataType dtype, const PartialTensorShape& shape);
Operation AddCall(const Scope& scope, const Case& call, const OutputList& inputs);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_IN_GRAPH_H_
