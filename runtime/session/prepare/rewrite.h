// Rewrite: the nodes of one run, in a form that the steps of its preparation can change.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_REWRITE_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_REWRITE_H_

#include <memory>
#include <string_view>
#include <vector>

#include "framework/host/kernel.h"
#include "runtime/graph/prune.h"

namespace opforge::runtime::prepare {

// A node that a session makes: an op that only sessions have, or a Const.
struct Replacement {
  std::string_view op;
  const Node* named_after;
  host::Signature signature;
  // Two replacements with the same key are interchangeable, even across plans.
  std::vector<int64_t> key;
};

// One node of the run. Edges lead to the graph's own nodes, even after those nodes are replaced.
struct Entry {
  Output output() const { return {node, 0}; }
  const AttrValue& attr(std::string_view name) const { return *kernel->node().FindAttr(name); }
  bool flag(std::string_view name) const { return attr(name).bools()[0] != 0; }
  std::string_view text(std::string_view name) const {
    return detail::View(attr(name).strings()[0]);
  }

  const Node* node;
  const host::Kernel* kernel;
  // The op's name, if it is a stateless standard op that runs its own kernel on the CPU. It is
  // empty for any other node, and once the node has been folded or fused. Rewrites leave such nodes
  // alone.
  std::string_view op;
  std::vector<Output> inputs;
  std::vector<const Node*> controls;

  bool is_asked_for = false;  // As a fetch or a target.
  bool is_constant = false;
  std::vector<Tensor> values = {};  // A constant's values, kept while anything may read them.
  std::unique_ptr<Replacement> replacement = {};

  // FindReaders sets these.
  bool is_needed = false;
  bool is_pinned = false;            // The node is asked for or waited for, so it must stay a step.
  std::vector<Entry*> readers = {};  // A reader appears once for each input that reads this node.
};

// Returns the value of Entry::op for a node that has this kernel.
std::string_view PlainOp(const host::Kernel& kernel);

class Rewrite {
 public:
  // `kernels` has a kernel for each node of the subgraph. The subgraph must outlive this object.
  Rewrite(const Subgraph& subgraph, const RunSpec& spec, Span<const host::Kernel*> kernels);

  std::vector<Entry>& entries() { return entries_; }

  // These return null for a node that the run does not hold, and for a tensor that is fed.
  Entry* Of(const Node* node);
  Entry* SourceOf(Output tensor);
  // These return null unless the tensor is a constant, and FloatsOf also unless it holds floats.
  const Tensor* ValueOf(Output tensor);
  const Tensor* FloatsOf(Output tensor);

  // Returns the one reader of the node's first output, if nothing else needs the node; or null.
  static Entry* SoleReaderOf(const Entry& entry);

  // Recomputes each entry's `is_needed`, `is_pinned` and `readers` from the current edges.
  void FindReaders();

 private:
  const Subgraph& subgraph_;
  std::vector<Entry> entries_;
};

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_REWRITE_H_
