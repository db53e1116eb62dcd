#include "runtime/nn/optimizer.h"

#include <cmath>

namespace opforge::runtime::nn {
namespace {

struct Kind {
  std::string_view name;
  std::vector<const char*> attrs;
};

Settings ReadSettings(std::string_view kind, AttrList attrs) {
  const std::vector<Kind> kinds = {
      {"SGD", {"learning_rate: float", "momentum: float = 0", "nesterov: bool = false"}},
      {"Adam",
       {"learning_rate: float = 0.001", "beta1: float = 0.9", "beta2: float = 0.999",
        "epsilon: float = 1e-8"}},
  };
  Settings settings(kind, FindKind("optimizer", kind, kinds).attrs, std::move(attrs));
  const auto expect_below = [&](std::string_view name, float limit) {
    const float value = settings.Float(name);
    if (value >= 0 && value < limit) return;
    throw Error(errors::InvalidArgument(kind, ": ", name, " must be at least 0 and ",
                                        limit == 1 ? "below 1" : "finite", ", but is ", value));
  };
  expect_below("learning_rate", INFINITY);
  if (kind == "SGD") {
    expect_below("momentum", 1);
  } else {
    expect_below("beta1", 1);
    expect_below("beta2", 1);
    expect_below("epsilon", INFINITY);
  }
  return settings;
}

}  // namespace

Optimizer::Optimizer(Graph* graph, std::string_view kind, AttrList attrs)
    : root_(graph), kind_(kind), settings_(ReadSettings(kind, std::move(attrs))) {}

const Node* Optimizer::Update(const Blob& param, const Node* ready) {
  const DataType dtype = param.value.dtype();
  const std::string_view device = param.variable.node->device;
  const NodeWriter writer(&root_.graph(), param.name);
  const NodeWriter update = writer.Named("update").On(device).After({ready});
  const auto state = [&](std::string_view name) {
    const Output shape = writer.Integers(param.value.shape().dim_sizes());
    return NewVariable(StrCat(param.name, "/", name), device,
                       writer.Op("Fill", {shape, writer.Scalar(0, dtype)}));
  };
  const Output rate = Setting("learning_rate", dtype);
  if (kind_ == "Adam") {
    return update
        .Op("ApplyAdam",
            {param.variable, state("adam_m"), state("adam_v"), PowerOf("beta1", param, ready),
             PowerOf("beta2", param, ready), rate, Setting("beta1", dtype), Setting("beta2", dtype),
             Setting("epsilon", dtype), param.gradient})
        .node;
  }
  if (settings_.Float("momentum") == 0) {
    return update.Op("ApplyGradientDescent", {param.variable, rate, param.gradient}).node;
  }
  return update
      .Op("ApplyMomentum",
          {param.variable, state("momentum"), rate, param.gradient, Setting("momentum", dtype)},
          {{"use_nesterov", settings_["nesterov"]}})
      .node;
}

// The float has the setting's own name, so that a run can feed it.
Output Optimizer::Setting(const std::string& name, DataType dtype) {
  Output& single = shared_[{name, DT_FLOAT}];
  if (single.node == nullptr) single = root_.Named(name).Scalar(settings_.Float(name), DT_FLOAT);
  Output& typed = shared_[{name, dtype}];
  if (typed.node == nullptr) {
    typed = NodeWriter(&root_.graph(), name).Op("Cast", {single}, {{"DstT", dtype}});
  }
  return typed;
}

// A variable that starts at 1, and is multiplied by the setting before each update reads it. It is
// on the device of the first parameter that needs it.
Output Optimizer::PowerOf(const std::string& name, const Blob& param, const Node* ready) {
  const DataType dtype = param.value.dtype();
  const std::string variable_name = StrCat(name, "/power_", dtype);
  Output& power = shared_[{variable_name, dtype}];
  if (power.node != nullptr) return power;
  const NodeWriter writer =
      NodeWriter(&root_.graph(), variable_name).On(param.variable.node->device);
  const Output variable = NewVariable(variable_name, writer.device(), writer.Scalar(1, dtype));
  const Output next = writer.Op("Mul", {variable, Setting(name, dtype)});
  return power = writer.After({ready}).Op("Assign", {variable, next});
}

Output Optimizer::NewVariable(const std::string& name, std::string_view device,
                              Output initial_value) {
  const Output variable = root_.Named(name).On(device).Op(
      "VariableV2", {}, {{"dtype", initial_value.dtype()}, {"shape", initial_value.shape()}});
  initializers_.push_back(NodeWriter(&root_.graph(), name)
                              .Named("init")
                              .On(device)
                              .Op("Assign", {variable, initial_value})
                              .node);
  return variable;
}

}  // namespace opforge::runtime::nn
