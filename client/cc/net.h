// Net: layers joined by the names of blobs, compiled to one graph, with a session that runs it.

#ifndef OPFORGE_CC_NET_H_
#define OPFORGE_CC_NET_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/cc/files.h"
#include "opforge/cc/layer.h"
#include "opforge/cc/session.h"

namespace opforge::nn {

// An optimizer's kind and settings, as SGD or Adam returns them. The default value means no
// optimizer.
struct Optimizer {
  std::string kind;  // The kind is "SGD" or "Adam", or empty for no optimizer.
  AttrList attrs;    // OF_CompileOptions lists the attrs of each kind.
};

// Returns stochastic gradient descent, with classical or Nesterov momentum if `momentum` is not 0.
inline Optimizer SGD(float learning_rate, float momentum = 0, bool nesterov = false) {
  return {"SGD",
          {{"learning_rate", learning_rate}, {"momentum", momentum}, {"nesterov", nesterov}}};
}

// Returns Adam. `beta1` and `beta2` are the decay rates of its means of the gradient and of the
// gradient's square.
inline Optimizer Adam(float learning_rate = 0.001f, float beta1 = 0.9f, float beta2 = 0.999f,
                      float epsilon = 1e-8f) {
  return {
      "Adam",
      {{"learning_rate", learning_rate}, {"beta1", beta1}, {"beta2", beta2}, {"epsilon", epsilon}}};
}

// A net of layers, with the session that runs it. Add inputs and layers, then call Compile, which
// reports the first mistake among them. Feeds and fetches go by blob name. Only Run may be called
// from several threads at once.
class Net {
  using Feeds = detail::ListOf<Feed>;
  using Fetches = detail::ListOf<Fetch>;

 public:
  // `seed` decides the first values of the built-in layers' parameters.
  explicit Net(int64_t seed = 0) {
    OF_Net* made = nullptr;
    detail::ThrowIfFailed(OF_NewNet(core_->graph.handle(), seed, &made));
    core_->handle.reset(made);
    status_ = detail::RegisterLinkedOps();
  }

  // Adds an input blob. A size of -1 may differ from run to run.
  void AddInput(std::string_view name, DataType dtype, const PartialTensorShape& shape,
                bool needs_gradient = false) {
    status_.Update(Status::Adopt(
        OF_NetAddInput(handle(), detail::ToAbi(name), dtype, &shape.abi(), needs_gradient)));
  }

  // Adds a layer that reads the blobs `needs` and computes the blobs `provides`. Layers may be
  // added in any order. A layer that is added twice shares its parameters between the uses.
  void AddLayer(std::shared_ptr<Layer> layer, Span<std::string_view> needs,
                Span<std::string_view> provides) {
    AddLayer(scope(), std::move(layer), needs, provides);
  }
  // Adds a layer on the device that `where` asks for, as `net.scope().WithDevice("GPU:0")` does.
  // The layer's parameters, gradients and updates go there too.
  void AddLayer(const Scope& where, std::shared_ptr<Layer> layer, Span<std::string_view> needs,
                Span<std::string_view> provides) {
    status_.Update(layer == nullptr ? errors::InvalidArgument("a layer is null")
                                    : layer->Join(core_));
    if (!status_.ok()) return;
    std::vector<OF_String> names;
    for (std::string_view name : needs) names.push_back(detail::ToAbi(name));
    for (std::string_view name : provides) names.push_back(detail::ToAbi(name));
    status_ = Status::Adopt(
        OF_NetAddLayer(handle(), layer->handle_, names.data(), static_cast<int32_t>(needs.size()),
                       names.data() + needs.size(), static_cast<int32_t>(provides.size()),
                       Layer::DeviceOf(where)));
    layers_.push_back(std::move(layer));
  }

  // Writes the graph and initialises the variables that have no value. The loss is the blob that
  // `loss` names, or else "loss". A net for inference needs neither a loss nor an optimizer.
  Status Compile(const Optimizer& optimizer = {}, std::string_view loss = "",
                 const SessionOptions& session_options = {}) {
    OPFORGE_RETURN_IF_ERROR(status_);
    // Check the session options first, because a net can be compiled only once.
    OPFORGE_RETURN_IF_ERROR(Session(session_options).Create(graph()));
    const std::vector<OF_Attr> attrs = detail::ToAbi(optimizer.attrs);
    OF_CompileOptions options = {};
    options.struct_size = sizeof(options);
    options.loss = detail::ToAbi(loss);
    options.optimizer = detail::ToAbi(optimizer.kind);
    options.optimizer_attrs = attrs.data();
    options.num_optimizer_attrs = static_cast<int32_t>(attrs.size());
    const OF_NetProgram* program = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_NetCompile(handle(), &options, &program)));
    results_ = detail::FromAbi(program->results, program->num_results);
    update_ = Operation(program->update);
    // Make the session again: it looks for the graph's devices, which were not named until now.
    session_ = Session(session_options);
    OPFORGE_RETURN_IF_ERROR(session_.Create(graph()));
    // An earlier library's struct ends before this field.
    const bool can_keep = program->struct_size > offsetof(OF_NetProgram, init_missing);
    const Operation init(can_keep ? program->init_missing : program->init);
    return session_.Run({}, {}, {init}, nullptr);
  }

  // Computes what `fetches` need, and changes nothing.
  Status Run(const Feeds& feeds, const Fetches& fetches, std::vector<Tensor>* outputs) {
    OPFORGE_RETURN_IF_ERROR(Require(true, ""));
    return session_.Run(feeds, fetches, {}, outputs);
  }

  // Runs the forward and the backward pass, and keeps the gradients for Update.
  Status Execute(const Feeds& feeds, double* loss) {
    OPFORGE_RETURN_IF_ERROR(Require(!results_.empty(), "a loss"));
    executed_.clear();
    std::vector<Tensor> values;
    OPFORGE_RETURN_IF_ERROR(session_.Run(feeds, results_, {}, &values));
    executed_ = std::move(values);
    return ReadLoss(executed_[0], loss);
  }

  // Applies the gradients of the last Execute, once. `settings` may feed "learning_rate".
  Status Update(const Feeds& settings = {}) {
    OPFORGE_RETURN_IF_ERROR(Require(update_.valid(), "an optimizer"));
    if (executed_.empty()) {
      return errors::FailedPrecondition("there are no gradients: call Execute first");
    }
    std::vector<Feed> feeds(settings.begin(), settings.end());
    for (size_t i = 0; i < results_.size(); ++i) feeds.emplace_back(results_[i], executed_[i]);
    OPFORGE_RETURN_IF_ERROR(session_.Run(feeds, {}, {update_}, nullptr));
    executed_.clear();
    return OkStatus();
  }

  // Does the work of Execute and Update in one run.
  Status Step(const Feeds& feeds, double* loss) {
    OPFORGE_RETURN_IF_ERROR(Require(update_.valid(), "an optimizer"));
    executed_.clear();
    OPFORGE_RETURN_IF_ERROR(session_.Run(feeds, {results_[0]}, {update_}, &stepped_));
    return ReadLoss(stepped_[0], loss);
  }

  // Returns the blob with this name. Throws an Error if the net is not compiled or has no such
  // blob.
  Blob blob(std::string_view name) const {
    const OF_Blob* found = nullptr;
    detail::ThrowIfFailed(OF_NetFindBlob(handle(), detail::ToAbi(name), &found));
    return Blob(*found);
  }
  // Returns the net's parameters, which have names such as "conv1/weight".
  std::vector<Blob> param() const {
    std::vector<Blob> params;
    for (int32_t i = 0; const OF_Blob* found = OF_NetBlob(handle(), nullptr, i); ++i) {
      if (found->initializer != nullptr) params.emplace_back(*found);
    }
    return params;
  }
  // Gives a parameter of the compiled net a new value, which must have its type and shape.
  Status SetParam(std::string_view name, const Literal& value) {
    const OF_Blob* found = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_NetFindBlob(handle(), detail::ToAbi(name), &found)));
    const Operation assign(found->initializer);
    if (!assign.valid()) return errors::InvalidArgument("blob '", name, "' is not a parameter");
    return session_.Run({{assign.input(1), value}}, {}, {assign}, nullptr);
  }

  // Writes the parameters and the optimizer's state, as safetensors.
  Status Save(std::string_view path) const {
    OPFORGE_RETURN_IF_ERROR(Require(true, ""));
    return SaveVariables(session_, path);
  }
  // Reads what Save wrote into the compiled net. A failure changes nothing.
  Status Restore(std::string_view path) {
    OPFORGE_RETURN_IF_ERROR(Require(true, ""));
    return RestoreVariables(&session_, path);
  }
  // Saves a graph of only what these blobs need, with the parameters as constants.
  Status Export(std::string_view path, const Fetches& blobs) {
    OPFORGE_RETURN_IF_ERROR(Require(true, ""));
    std::vector<OF_Output> outputs(blobs.size());
    for (size_t i = 0; i < blobs.size(); ++i) {
      OPFORGE_RETURN_IF_ERROR(blobs[i].Resolve(graph(), &outputs[i]));
    }
    OF_Graph* frozen = nullptr;
    OPFORGE_RETURN_IF_ERROR(
        Status::Adopt(OF_FreezeGraph(graph().handle(), session_.handle(), outputs.data(),
                                     static_cast<int32_t>(outputs.size()), &frozen)));
    return SaveGraph(Graph(frozen), path);
  }

  // Returns the graph that Compile writes.
  const Graph& graph() const { return core_->graph; }
  // Returns a new root scope on the net's graph.
  Scope scope() const { return Scope(graph()); }
  // Returns the session that holds the parameters. It has no graph before Compile.
  Session& session() { return session_; }

 private:
  OF_Net* handle() const { return core_->handle.get(); }

  Status Require(bool has_it, const char* what) const {
    if (session_.handle() == nullptr) {
      return errors::FailedPrecondition("the net is not compiled: call Compile first");
    }
    return has_it ? OkStatus() : errors::FailedPrecondition("the net was compiled without ", what);
  }

  static Status ReadLoss(const Tensor& value, double* loss) {
    return Status::Adopt(detail::Guard([&] {
      if (loss == nullptr) return OkStatus();
      *loss = value.dtype() == DT_FLOAT      ? value.scalar<float>()()
              : value.dtype() == DT_HALF     ? static_cast<float>(value.scalar<half>()())
              : value.dtype() == DT_BFLOAT16 ? static_cast<float>(value.scalar<bfloat16>()())
                                             : value.scalar<double>()();
      return OkStatus();
    }));
  }

  std::shared_ptr<detail::NetCore> core_ = std::make_shared<detail::NetCore>();
  std::vector<std::shared_ptr<Layer>> layers_;
  Status status_;
  Session session_;
  OutputList results_;  // The loss, and the parameters' gradients.
  Operation update_;
  std::vector<Tensor> executed_;  // The values of `results_`, from Execute until Update.
  std::vector<Tensor> stepped_;
};

}  // namespace opforge::nn

#endif  // OPFORGE_CC_NET_H_
