// Net: layers, joined by the names of the blobs that they need and provide, compiled to one graph.

#ifndef OPFORGE_RUNTIME_NN_NET_H_
#define OPFORGE_RUNTIME_NN_NET_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/gradients.h"
#include "runtime/nn/layer.h"
#include "runtime/nn/optimizer.h"

namespace opforge::runtime::nn {

// The nodes to run for a compiled net. A net with no loss has only the initialisers, and a net with
// no optimizer has no `update`.
struct Program {
  const Node* init = nullptr;
  const Node* init_missing = nullptr;  // As `init`, but a variable that has a value keeps it.
  const Node* update = nullptr;
  // The loss, and then the gradient of each parameter that has a gradient. A run of `update` that
  // is fed these tensors does no forward or backward pass.
  std::vector<Output> results;
};

// A Net only writes the graph, which the caller runs in a session. Its methods throw Errors.
class Net {
 public:
  Net(std::shared_ptr<Graph> graph, int64_t seed);

  Graph& graph() const { return *graph_; }

  // The layer lives as long as the net.
  Layer* NewLayer(std::string name, std::string kind, ForwardFunction forward,
                  BackwardFunction backward);
  // Throws unless a forward function of this net is running, and `layer` is of this net.
  void CheckApplicable(const Layer* layer) const;

  void AddInput(std::string_view name, DataType dtype, const PartialTensorShape& shape,
                bool needs_gradient);
  void AddLayer(Layer* layer, std::vector<std::string> needs, std::vector<std::string> provides,
                std::string device);

  // `loss` names a blob. If it is empty, the blob "loss" is used if it exists. `optimizer` may be
  // null. Compile may be called again only if it failed while checking how the layers connect.
  Program Compile(std::string_view loss, Optimizer* optimizer, GradientOverrides overrides);

  // Returns the input blobs, and all other blobs once the net is compiled. Each blob comes after
  // the blobs that it depends on.
  const std::deque<Blob>& blobs() const { return workshop_.blobs; }
  const Blob& FindBlob(std::string_view name) const;

 private:
  struct AddedLayer {
    Layer* layer;
    std::vector<std::string> needs;
    std::vector<std::string> provides;
    std::string device;
  };

  void CheckOpen() const;
  void CheckOwn(const Layer* layer) const;
  void CheckNew(const std::string& name) const;
  void CheckProvided(std::string_view name, std::string_view role) const;
  std::vector<const AddedLayer*> Schedule() const;
  void Forward(const AddedLayer& use);
  void Backward(const Blob& loss, GradientOverrides overrides, Program* program);

  std::shared_ptr<Graph> graph_;
  Workshop workshop_;
  std::deque<Layer> layers_;
  std::vector<AddedLayer> uses_;
  std::set<std::string, std::less<>> provided_;  // The blobs that inputs and layers provide.
  std::vector<Output> differentiated_inputs_;
  bool is_open_ = true;
};

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_NET_H_
