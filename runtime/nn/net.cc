#include "runtime/nn/net.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framework/host/spec/suggest.h"
#include "opforge/base/errors.h"

namespace opforge::runtime::nn {
namespace {

// Repeats each of the Assign nodes with a note that makes it pass over a variable that has a value.
const Node* InitializeMissing(const NodeWriter& root, std::vector<const Node*> initializers) {
  for (const Node*& assign : initializers) {
    assign = NodeWriter(&root.graph(), assign->name())
                 .Named("missing")
                 .On(assign->device)
                 .Op("Assign", assign->inputs, {{"_keeps_value", true}})
                 .node;
  }
  return root.Named("init/missing").After(initializers).Op("NoOp", {}).node;
}

}  // namespace

Net::Net(std::shared_ptr<Graph> graph, int64_t seed) : graph_(std::move(graph)) {
  workshop_.graph = graph_.get();
  workshop_.seed = seed;
}

Layer* Net::NewLayer(std::string name, std::string kind, ForwardFunction forward,
                     BackwardFunction backward) {
  return &layers_.emplace_back(&workshop_, std::move(name), std::move(kind), std::move(forward),
                               std::move(backward));
}

void Net::AddInput(std::string_view name, DataType dtype, const PartialTensorShape& shape,
                   bool needs_gradient) {
  CheckOpen();
  Blob input;
  input.name = name;
  CheckNew(input.name);
  if (needs_gradient && !DataTypeIsDifferentiable(dtype)) {
    throw Error(errors::InvalidArgument("input '", name, "' has type ", dtype,
                                        ", so it cannot have a gradient"));
  }
  input.value = NodeWriter(graph_.get())
                    .Named(name)
                    .Op("Placeholder", {}, {{"dtype", dtype}, {"shape", shape}});
  if (needs_gradient) differentiated_inputs_.push_back(input.value);
  provided_.insert(input.name);
  workshop_.blobs.push_back(std::move(input));
}

void Net::AddLayer(Layer* layer, std::vector<std::string> needs, std::vector<std::string> provides,
                   std::string device) {
  CheckOpen();
  CheckOwn(layer);
  if (provides.empty()) throw Error(errors::InvalidArgument("a layer must provide a blob"));
  for (const std::string& name : provides) {
    CheckNew(name);
    if (std::count(provides.begin(), provides.end(), name) > 1) {
      throw Error(errors::InvalidArgument("the layer provides blob '", name, "' twice"));
    }
  }
  provided_.insert(provides.begin(), provides.end());
  uses_.push_back({layer, std::move(needs), std::move(provides), std::move(device)});
}

Program Net::Compile(std::string_view loss, Optimizer* optimizer, GradientOverrides overrides) {
  CheckOpen();
  if (loss.empty() && (optimizer != nullptr || provided_.count("loss") != 0)) loss = "loss";
  if (!loss.empty()) CheckProvided(loss, "the loss");
  const std::vector<const AddedLayer*> schedule = Schedule();
  is_open_ = false;

  Program program;
  for (const AddedLayer* use : schedule) Forward(*use);
  if (!loss.empty()) Backward(FindBlob(loss), std::move(overrides), &program);

  const NodeWriter root(graph_.get());
  std::vector<const Node*> initializers;
  if (optimizer != nullptr) {
    if (program.results.size() == 1) {
      throw Error(errors::InvalidArgument(
          "the loss '", loss, "' depends on no parameter, so there is nothing to train"));
    }
    // With every gradient done first, a step that fails changes nothing, and no parameter's memory
    // is still in use when it is overwritten.
    std::vector<const Node*> before, updates;
    for (Output result : program.results) before.push_back(result.node);
    for (const Blob& blob : blobs()) {
      if (blob.initializer != nullptr) before.push_back(blob.value.node);
    }
    const Node* ready = root.Named("update/ready").After(before).Op("NoOp", {}).node;
    for (const Blob& blob : blobs()) {
      if (blob.initializer == nullptr || blob.gradient.node == nullptr) continue;
      updates.push_back(optimizer->Update(blob, ready));
    }
    program.update = root.Named("update").After(updates).Op("NoOp", {}).node;
    initializers = optimizer->initializers();
  }
  for (const Blob& blob : blobs()) {
    if (blob.initializer != nullptr) initializers.push_back(blob.initializer);
  }
  program.init = root.Named("init").After(initializers).Op("NoOp", {}).node;
  program.init_missing = InitializeMissing(root, initializers);
  return program;
}

const Blob& Net::FindBlob(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Blob& blob : blobs()) {
    if (blob.name == name) return blob;
    names.emplace_back(blob.name);
  }
  throw Error(
      errors::NotFound("the net has no blob named '", name, "'.", host::Suggest(name, names)));
}

// Of the layers that are ready, the one whose blob has the first name goes first. So the graph, and
// the parameters' first values, do not depend on the order in which layers were added.
std::vector<const Net::AddedLayer*> Net::Schedule() const {
  std::set<std::string_view> inputs;
  for (const Blob& blob : blobs()) inputs.insert(blob.name);
  std::multimap<std::string_view, const AddedLayer*> readers;
  std::map<const AddedLayer*, int> waiting_for;
  std::map<std::string_view, const AddedLayer*> ready;
  for (const AddedLayer& use : uses_) {
    for (const std::string& name : use.needs) {
      CheckProvided(name, StrCat("needed for '", use.provides[0], "'"));
      if (inputs.count(name) != 0) continue;
      readers.emplace(name, &use);
      ++waiting_for[&use];
    }
    if (waiting_for[&use] == 0) ready.emplace(use.provides[0], &use);
  }

  std::vector<const AddedLayer*> schedule;
  while (!ready.empty()) {
    schedule.push_back(ready.extract(ready.begin()).mapped());
    for (const std::string& name : schedule.back()->provides) {
      for (auto [reader, end] = readers.equal_range(name); reader != end; ++reader) {
        const AddedLayer* use = reader->second;
        if (--waiting_for[use] == 0) ready.emplace(use->provides[0], use);
      }
    }
  }
  if (schedule.size() == uses_.size()) return schedule;
  std::vector<std::string> stuck;
  for (const auto& [use, count] : waiting_for) {
    if (count == 0) continue;
    stuck.push_back(StrCat("'", use->provides[0], "' needs '", StrJoin(use->needs, "', '"), "'"));
  }
  throw Error(errors::InvalidArgument("the layers form a cycle: ", StrJoin(stuck, "; ")));
}

void Net::Forward(const AddedLayer& use) {
  std::vector<Output> bottoms;
  bottoms.reserve(use.needs.size());
  for (const std::string& name : use.needs) bottoms.push_back(FindBlob(name).value);
  const std::vector<Output> tops = use.layer->Apply(bottoms, use.device, use.provides[0]);
  if (tops.size() != use.provides.size()) {
    throw Error(errors::InvalidArgument("a layer is to provide ", use.provides.size(), " ('",
                                        StrJoin(use.provides, "', '"), "') as its tops, but gave ",
                                        tops.size()));
  }
  for (size_t i = 0; i < tops.size(); ++i) {
    Blob blob;
    blob.name = use.provides[i];
    blob.value = NodeWriter(graph_.get())
                     .Named(blob.name)
                     .On(tops[i].node->device)
                     .Op("Identity", {tops[i]});
    workshop_.blobs.push_back(std::move(blob));
  }
}

void Net::Backward(const Blob& loss, GradientOverrides overrides, Program* program) {
  if (!DataTypeIsFloating(loss.value.dtype()) || loss.value.shape().dims() > 0) {
    throw Error(errors::InvalidArgument("the loss '", loss.name,
                                        "' must be a floating-point scalar, but is ",
                                        loss.value.dtype(), loss.value.shape()));
  }
  GradientRequest request;
  request.ys = {loss.value};
  request.xs = differentiated_inputs_;
  for (const Blob& blob : blobs()) {
    if (blob.initializer != nullptr) request.xs.push_back(blob.value);
    request.watched.push_back(blob.value);
  }
  request.overrides = std::move(overrides);
  request.regions = workshop_.regions;
  std::vector<Output> gradients;
  ThrowIfError(AddGradients(graph_.get(), request, &gradients));

  program->results = {loss.value};
  auto gradient = gradients.begin() + static_cast<int64_t>(request.xs.size());
  for (Blob& blob : workshop_.blobs) {
    blob.gradient = *gradient++;
    if (blob.gradient.node == nullptr) continue;
    // A node of its own has a name to fetch it by, and can be fed whatever else its source gives.
    blob.gradient = NodeWriter(graph_.get(), blob.name)
                        .Named("gradient")
                        .On(blob.value.node->device)
                        .Op("Identity", {blob.gradient});
    if (blob.initializer != nullptr) program->results.push_back(blob.gradient);
  }
}

void Net::CheckOpen() const {
  if (is_open_) return;
  throw Error(errors::FailedPrecondition(
      "the net has been compiled, or has failed to, so it cannot change: make a new one"));
}

void Net::CheckOwn(const Layer* layer) const {
  const auto is_it = [&](const Layer& own) { return &own == layer; };
  if (std::any_of(layers_.begin(), layers_.end(), is_it)) return;
  throw Error(errors::InvalidArgument("the layer belongs to another net: make a new one"));
}

void Net::CheckApplicable(const Layer* layer) const {
  CheckOwn(layer);
  if (!workshop_.active.empty()) return;
  throw Error(errors::FailedPrecondition(
      "a layer can be applied only in another's forward function: add it to the net instead"));
}

void Net::CheckNew(const std::string& name) const {
  if (name.empty()) throw Error(errors::InvalidArgument("a blob needs a name"));
  for (const char* own :
       {"init", "update", "learning_rate", "momentum", "beta1", "beta2", "epsilon"}) {
    if (name != own) continue;
    throw Error(errors::InvalidArgument("a blob cannot be named '", name,
                                        "': the net uses that name for a node of its own"));
  }
  if (provided_.count(name) == 0) return;
  throw Error(errors::AlreadyExists("blob '", name,
                                    "' is provided already: give each result a name of its own"));
}

void Net::CheckProvided(std::string_view name, std::string_view role) const {
  if (provided_.count(name) != 0) return;
  throw Error(errors::NotFound("blob '", name, "' is ", role,
                               ", but is not an input, and no layer provides it.",
                               host::Suggest(name, {provided_.begin(), provided_.end()})));
}

}  // namespace opforge::runtime::nn
