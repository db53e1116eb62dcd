// Scope: where and how the next nodes are added to a graph.

#ifndef OPFORGE_CC_SCOPE_H_
#define OPFORGE_CC_SCOPE_H_

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/status.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/library.h"

namespace opforge {
namespace nn {
class Layer;
}  // namespace nn

// Says where and how nodes are added to a graph. Each With... method returns a changed copy. All
// scopes from one root share a graph and a status. After the first failure nothing more is added,
// so build the whole graph and check status() once.
class Scope {
 public:
  // Returns a scope on a new, empty graph.
  static Scope NewRootScope() { return Scope(Graph()); }

  // Makes a root scope that adds to an existing graph.
  explicit Scope(Graph graph) : shared_(std::make_shared<Shared>(std::move(graph))) {
    UpdateStatus(detail::RegisterLinkedOps());
  }

  // Returns a scope whose nodes are named "name/...". A second sub-scope "input" becomes "input_1".
  Scope NewSubScope(std::string_view name) const {
    Scope scope = WithOpName("");
    OF_String reserved = detail::ToAbi(prefix_);
    UpdateStatus(Status::Adopt(
        OF_GraphNewScope(graph().handle(), reserved, detail::ToAbi(name), &reserved)));
    scope.prefix_ = detail::View(reserved);
    return scope;
  }

  // Gives nodes this name instead of their op's name. A second "x" becomes "x_1".
  Scope WithOpName(std::string_view name) const { return Named(name, false); }
  // Like WithOpName, but a second "x" is an error.
  Scope WithExactOpName(std::string_view name) const { return Named(name, true); }

  // Asks for a device, by any part of a name such as "/job:localhost/task:0/device:CPU:0".
  Scope WithDevice(std::string_view device) const {
    Scope scope = *this;
    scope.device_ = device;
    return scope;
  }

  // Makes new nodes wait for `operations`, as well as for this scope's own control dependencies.
  Scope WithControlDependencies(const std::vector<Operation>& operations) const {
    Scope scope = *this;
    for (Operation operation : operations) scope.control_inputs_.push_back(operation.handle());
    return scope;
  }
  Scope WithControlDependencies(Output output) const {
    return WithControlDependencies(std::vector<Operation>{output.op()});
  }

  // Returns the graph that nodes are added to.
  const Graph& graph() const { return shared_->graph; }
  // Returns the prefix of the names of the scope's nodes, without the last "/".
  std::string_view prefix() const { return prefix_; }

  // Returns whether nothing has failed in any scope from the same root.
  bool ok() const { return status().ok(); }
  // Returns the first failure in any scope from the same root, or OK.
  Status status() const {
    const std::lock_guard<std::mutex> lock(shared_->mutex);
    return shared_->status;
  }
  // Records `status`, unless a failure is recorded already.
  void UpdateStatus(Status status) const {
    const std::lock_guard<std::mutex> lock(shared_->mutex);
    shared_->status.Update(std::move(status));
  }

 private:
  friend class NodeBuilder;
  friend class nn::Layer;

  struct Shared {
    explicit Shared(Graph shared_graph) : graph(std::move(shared_graph)) {}

    const Graph graph;
    std::mutex mutex;
    Status status;
  };

  Scope Named(std::string_view name, bool is_exact) const {
    Scope scope = *this;
    scope.op_name_ = name;
    scope.is_exact_name_ = is_exact;
    return scope;
  }

  std::shared_ptr<Shared> shared_;
  std::string_view prefix_;  // The graph owns the text.
  std::string op_name_;
  bool is_exact_name_ = false;
  std::string device_;
  std::vector<const OF_Operation*> control_inputs_;
};

}  // namespace opforge

#endif  // OPFORGE_CC_SCOPE_H_
