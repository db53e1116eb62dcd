// Layer: a function from tensors to tensors that owns parameters.

#ifndef OPFORGE_RUNTIME_NN_LAYER_H_
#define OPFORGE_RUNTIME_NN_LAYER_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/span.h"
#include "runtime/graph/gradients.h"
#include "runtime/graph/node_writer.h"

namespace opforge::runtime::nn {

// A named tensor of a net: an input, what a layer provides, or a parameter.
struct Blob {
  std::string name;
  Output value;
  Output gradient;  // The gradient of the loss. It has no node if none reaches the blob.
  // Only a parameter has these: its variable, and the Assign node that initialises it.
  Output variable;
  const Node* initializer = nullptr;
};

class Layer;

// Adds the nodes that compute the tops. Throws an Error.
using ForwardFunction = std::function<std::vector<Output>(Layer& layer, const NodeWriter& writer,
                                                          Span<Output> bottoms)>;

// What the layers of one net share.
struct Workshop {
  Graph* graph = nullptr;
  int64_t seed = 0;
  std::deque<Blob> blobs;
  std::vector<Region> regions;  // Of the layers that have a backward function.
  std::vector<Layer*> active;   // The layers whose forward functions are running, outermost first.
};

// Its methods throw Errors.
class Layer {
 public:
  // `backward` may be empty. Its step's inputs are the bottoms and then the values of params().
  Layer(Workshop* workshop, std::string name, std::string kind, ForwardFunction forward,
        BackwardFunction backward);

  // Returns the tops. Every use of a layer has the same parameters. The first use decides the
  // layer's scope, which is its name, or else `default_name`, or else its kind, nested in the scope
  // of any layer that applies it.
  std::vector<Output> Apply(Span<Output> bottoms, std::string_view device,
                            std::string_view default_name = {});

  // The value of the parameter with this name, which is made on `device` if the layer has none yet.
  Output Param(std::string_view name, std::string_view device,
               const std::function<Output()>& initial_value);
  // Like Param, with initial values drawn uniformly from [-bound, bound) using the net's seed. The
  // nodes that draw the numbers ask for no device, so a device needs no kernels for them.
  Output RandomParam(std::string_view name, std::string_view device, DataType dtype,
                     Span<int64_t> shape, float bound);

  // Returns the parameters of this layer and of the layers that it applies, in order of first use.
  const std::vector<const Blob*>& params() const { return params_; }

 private:
  std::vector<Output> Forward(const NodeWriter& writer, Span<Output> bottoms);
  Blob& NewParam(std::string_view name, std::string_view device, Output initial_value) const;

  Workshop* workshop_;
  std::string name_;
  std::string kind_;
  ForwardFunction forward_;
  BackwardFunction backward_;
  std::string_view scope_;  // Empty until the first use. The graph owns the text.
  std::vector<const Blob*> params_;
};

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_LAYER_H_
