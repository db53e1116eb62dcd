// Layer: a function from bottoms to tops that owns parameters. Blob: a named tensor of a net.

#ifndef OPFORGE_CC_LAYER_H_
#define OPFORGE_CC_LAYER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/c_api.h"
#include "opforge/cc/arguments.h"
#include "opforge/cc/gradients.h"
#include "opforge/cc/node_builder.h"
#include "opforge/cc/scope.h"

namespace opforge {
namespace detail {

// What a net shares with its layers.
struct NetCore {
  Graph graph;
  std::unique_ptr<OF_Net, void (*)(OF_Net*)> handle{nullptr, OF_DeleteNet};
};

}  // namespace detail

namespace nn {

// A named tensor of a net: an input, a layer's output or a parameter. Fetch `value` or `gradient`
// to see its elements.
struct Blob {
  // Copies a blob of the C API.
  explicit Blob(const OF_Blob& blob)
      : name(detail::View(blob.name)), value(blob.value), gradient(blob.gradient) {}

  std::string name;  // Feeds and fetches may give this name in place of the tensor.
  Output value;      // A run fetches this tensor to read the blob.
  Output gradient;   // The gradient of the loss. It is not valid() if none reaches the blob.
};

// The base class of layers. A subclass defines Forward. A layer belongs to the first net that uses
// it, and all its uses share its parameters.
class Layer {
 public:
  // `name` is the scope of the layer's nodes and parameters. The default is the name of the first
  // blob that the layer provides, or the layer's kind if another layer applies it.
  explicit Layer(std::string name = "") : name_(std::move(name)) {}
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  // Renames the layer. Call this before the layer's first use.
  void set_name(std::string name) { name_ = std::move(name); }

  // Applies this layer on the scope's device, from within another layer's Forward. This layer must
  // live until Compile returns. A failure goes to the scope's status.
  OutputList Apply(const Scope& scope, const OutputList& bottoms) {
    const std::vector<OF_Output> abi = detail::ToAbi(bottoms);
    const OF_Output* tops = nullptr;
    int32_t count = 0;
    if (scope.ok()) {
      scope.UpdateStatus(
          running_ == nullptr
              ? errors::FailedPrecondition("a layer can be applied only in another's Forward")
              : Join(running_->net_));
    }
    if (scope.ok()) {
      scope.UpdateStatus(Status::Adopt(OF_NetApplyLayer(net_->handle.get(), handle_, abi.data(),
                                                        static_cast<int32_t>(abi.size()),
                                                        DeviceOf(scope), &tops, &count)));
    }
    return detail::FromAbi(tops, count);
  }
  // Calls Apply with one bottom, and returns the first top.
  Output operator()(const Scope& scope, Output bottom) {
    const OutputList tops = Apply(scope, {bottom});
    return tops.empty() ? Output() : tops[0];
  }

  // Returns the parameters of this layer and of the layers that it applies, once the net is
  // compiled.
  std::vector<Blob> param() const {
    std::vector<Blob> params;
    while (const OF_Blob* blob =
               handle_ == nullptr
                   ? nullptr
                   : OF_NetBlob(net_->handle.get(), handle_, static_cast<int32_t>(params.size()))) {
      params.emplace_back(*blob);
    }
    return params;
  }

 protected:
  // Adds the nodes that compute the tops. Net::Compile calls it, once for each use of the layer.
  virtual OutputList Forward(const Scope& scope, const OutputList& bottoms) = 0;

  // Returns the value of the parameter with this name, and makes the parameter on the scope's
  // device if it does not exist yet. Call this from Forward.
  Output AddParam(const Scope& scope, std::string_view name, Output initial_value) {
    OF_Output value = {};
    if (!scope.ok()) return Output();
    scope.UpdateStatus(Status::Adopt(OF_LayerAddParam(
        handle_, detail::ToAbi(name), initial_value.handle(), DeviceOf(scope), &value)));
    return Output(value);
  }

  // Makes a callback of `body`, which takes a Scope and gives tensors.
  template <typename Body>
  OF_Status* Callback(OF_String prefix, OF_String device, OF_Results* results, Body body) {
    Layer* const outer = std::exchange(running_, this);
    OF_Status* failure = detail::Guard([&] {
      Scope scope = Scope(net_->graph).WithDevice(detail::View(device));
      scope.prefix_ = detail::View(prefix);
      for (Output tensor : body(scope)) {
        scope.UpdateStatus(Status::Adopt(OF_AppendResult(results, tensor.handle())));
      }
      return scope.status();
    });
    running_ = outer;
    return failure;
  }

  // Says what kind of layer this is, to the C API.
  virtual void Describe(OF_LayerSpec* spec) const {
    spec->forward = [](void* user, OF_String prefix, OF_String device, const OF_Output* bottoms,
                       int32_t count, OF_Results* tops) {
      auto* layer = static_cast<Layer*>(user);
      return layer->Callback(prefix, device, tops, [&](const Scope& scope) {
        return layer->Forward(scope, detail::FromAbi(bottoms, count));
      });
    };
  }

 private:
  friend class Net;

  static OF_String DeviceOf(const Scope& scope) { return detail::ToAbi(scope.device_); }

  Status Join(const std::shared_ptr<detail::NetCore>& net) {
    if (net_ == net) return OkStatus();
    if (net_ != nullptr) {
      return errors::InvalidArgument("the layer belongs to another net: make a new one");
    }
    OF_LayerSpec spec = {};
    spec.struct_size = sizeof(spec);
    spec.name = detail::ToAbi(name_);
    spec.user = this;
    Describe(&spec);
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_NetNewLayer(net->handle.get(), &spec, &handle_)));
    net_ = net;
    return OkStatus();
  }

  // The innermost layer whose callback is running.
  static inline thread_local Layer* running_ = nullptr;

  std::string name_;
  std::shared_ptr<detail::NetCore> net_;
  OF_Layer* handle_ = nullptr;
};

// A layer whose Backward takes the place of its ops' gradients.
class LayerWithBackward : public Layer {
 public:
  using Layer::Layer;

 protected:
  // Returns a gradient for each of `inputs`, or Output() where there is none. `inputs` are the
  // bottoms, and then the values of the parameters.
  virtual OutputList Backward(const Scope& scope, const OutputList& inputs, const OutputList& tops,
                              const OutputList& top_gradients) = 0;

 private:
  void Describe(OF_LayerSpec* spec) const final {
    Layer::Describe(spec);
    spec->backward = [](void* user, const OF_BackwardStep* step, OF_Results* gradients) {
      auto* layer = static_cast<LayerWithBackward*>(static_cast<Layer*>(user));
      return layer->Callback(step->scope, step->device, gradients, [&](const Scope& scope) {
        return layer->Backward(scope, detail::FromAbi(step->inputs, step->num_inputs),
                               detail::FromAbi(step->outputs, step->num_outputs),
                               detail::FromAbi(step->output_gradients, step->num_outputs));
      });
    };
  }
};

}  // namespace nn
}  // namespace opforge

#endif  // OPFORGE_CC_LAYER_H_
