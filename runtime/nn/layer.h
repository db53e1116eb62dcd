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
  Output gradient;  // Of the loss; has no node if none reaches the blob.
  // Of a parameter only: its variable, and the Assign node that gives it its first value.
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
  // `backward` may be empty. If not, its inputs are the bottoms and then the values of params().
  Layer(Workshop* workshop, std::string name, std::string kind, ForwardFunction forward,
        BackwardFunction backward);

  // Gives the tops. Every use of a layer has the same parameters. Its first use decides its scope:
  // its name, or else `default_name`, or else its kind, within that of the layer that applies it.
  std::vector<Output> Apply(Span<Output> bottoms, std::string_view device,
                            std::string_view default_name = {});

  // The value of the parameter with this name, which is made on `device` if the layer has none yet.
  Output Param(std::string_view name, std::string_view device,
               const std::function<Output()>& initial_value);
  // The same, starting uniform in [-bound, bound) by the net's seed. The nodes that draw the
  // numbers ask for no device, so a device needs no kernels for them.
  Output RandomParam(std::string_view name, std::string_view device, DataType dtype,
                     Span<int64_t> shape, float bound);

  // Its own and those of the layers that it applies, in the order of their first use.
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
