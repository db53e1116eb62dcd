#include "runtime/nn/layer.h"

#include <algorithm>
#include <utility>

#include "opforge/base/errors.h"

namespace opforge::runtime::nn {

Layer::Layer(Workshop* workshop, std::string name, std::string kind, ForwardFunction forward,
             BackwardFunction backward)
    : workshop_(workshop),
      name_(std::move(name)),
      kind_(std::move(kind)),
      forward_(std::move(forward)),
      backward_(std::move(backward)) {}

std::vector<Output> Layer::Apply(Span<Output> bottoms, std::string_view device,
                                 std::string_view default_name) {
  std::vector<Layer*>& active = workshop_->active;
  if (std::count(active.begin(), active.end(), this) != 0) {
    throw Error(errors::InvalidArgument("the layer applies itself"));
  }
  if (scope_.empty()) {
    const std::string_view name = !name_.empty() ? name_ : default_name;
    scope_ = NodeWriter(workshop_->graph, active.empty() ? "" : active.back()->scope_)
                 .SubScope(name.empty() ? kind_ : name)
                 .scope();
  }
  std::vector<Output> tops;
  active.push_back(this);
  const Status status = Status::Adopt(detail::Guard([&] {
    tops = Forward(NodeWriter(workshop_->graph, scope_).On(device), bottoms);
    return OkStatus();
  }));
  active.pop_back();
  if (status.ok()) return tops;
  throw Error(errors::InContext(status, kind_, " (layer \"", scope_, "\")"));
}

std::vector<Output> Layer::Forward(const NodeWriter& writer, Span<Output> bottoms) {
  for (Output bottom : bottoms) ThrowIfError(writer.graph().Check(bottom));
  std::vector<Output> tops = forward_(*this, writer, bottoms);
  for (Output top : tops) ThrowIfError(writer.graph().Check(top));
  if (!backward_) return tops;

  for (Output& top : tops) top = writer.Op("Identity", {top});
  Region region = {std::string(scope_), {bottoms.begin(), bottoms.end()}, tops, backward_};
  for (const Blob* param : params_) region.inputs.push_back(param->value);
  workshop_->regions.push_back(std::move(region));
  return tops;
}

Output Layer::Param(std::string_view name, std::string_view device,
                    const std::function<Output()>& initial_value) {
  if (workshop_->active.empty() || workshop_->active.back() != this) {
    throw Error(errors::FailedPrecondition("parameter '", name,
                                           "' can be added only in its layer's forward function"));
  }
  const std::string full = StrCat(scope_, "/", name);
  const auto known = std::find_if(params_.begin(), params_.end(),
                                  [&](const Blob* param) { return param->name == full; });
  const Blob* param = known != params_.end() ? *known : &NewParam(name, device, initial_value());
  for (Layer* layer : workshop_->active) {
    std::vector<const Blob*>& params = layer->params_;
    if (std::count(params.begin(), params.end(), param) == 0) params.push_back(param);
  }
  return param->value;
}

Output Layer::RandomParam(std::string_view name, std::string_view device, DataType dtype,
                          Span<int64_t> shape, float bound) {
  return Param(name, device, [&] {
    const NodeWriter writer = NodeWriter(workshop_->graph, scope_).SubScope(name);
    // The second seed is never 0, as two seeds of 0 ask for other numbers in each session.
    const Output unit = writer.Op(
        "RandomUniform", {writer.Integers(shape)},
        {{"dtype", dtype}, {"seed", workshop_->seed}, {"seed2", workshop_->blobs.size() + 1}});
    return writer.Op("Sub", {writer.Op("Mul", {unit, writer.Scalar(2 * bound, dtype)}),
                             writer.Scalar(bound, dtype)});
  });
}

// Layers read the variable through one Identity node. So all of a run sees one value, even a part
// that an update does not wait for.
Blob& Layer::NewParam(std::string_view name, std::string_view device, Output initial_value) const {
  ThrowIfError(workshop_->graph->Check(initial_value));
  if (!DataTypeIsFloating(initial_value.dtype()) || !initial_value.shape().IsFullyDefined()) {
    throw Error(errors::InvalidArgument(
        "parameter '", name, "' needs a floating-point first value of a known shape, but has ",
        initial_value.dtype(), initial_value.shape()));
  }
  Blob param;
  param.variable = NodeWriter(workshop_->graph, scope_)
                       .Named(name)
                       .On(device)
                       .Op("VariableV2", {},
                           {{"dtype", initial_value.dtype()}, {"shape", initial_value.shape()}});
  param.name = param.variable.node->name();
  const NodeWriter writer = NodeWriter(workshop_->graph, param.name).On(device);
  // A node of its own, which can be fed to set the parameter.
  const Output first = writer.Named("initial_value").Op("Identity", {initial_value});
  param.initializer = writer.Named("init").Op("Assign", {param.variable, first}).node;
  param.value = writer.Named("read").Op("Identity", {param.variable});
  return workshop_->blobs.emplace_back(std::move(param));
}

}  // namespace opforge::runtime::nn
