#include "runtime/graph/gradients.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "framework/binding/gradient_trace.h"
#include "opforge/base/errors.h"
#include "runtime/graph/gradient_step.h"
#include "runtime/graph/node_writer.h"

namespace opforge::runtime {
namespace {

using OutputSet = std::unordered_set<Output, OutputHash>;

Status CheckGradient(std::string_view name, Output tensor, Output gradient) {
  OPFORGE_RETURN_IF_ERROR(tensor.node->graph->Check(gradient));
  return binding::CheckGradient(name, tensor.dtype(), tensor.shape(), gradient.dtype(),
                                gradient.shape());
}

Status CheckRequest(const Graph& graph, const GradientRequest& request) {
  for (Output constant : request.constants) OPFORGE_RETURN_IF_ERROR(graph.Check(constant));
  for (const std::vector<Output>* tensors : {&request.ys, &request.xs}) {
    for (Output tensor : *tensors) {
      OPFORGE_RETURN_IF_ERROR(graph.Check(tensor));
      if (DataTypeIsDifferentiable(tensor.dtype())) continue;
      return errors::InvalidArgument("'", tensor, "' has type ", tensor.dtype(),
                                     ", but only floating-point tensors have gradients");
    }
  }
  for (size_t i = 0; i < request.y_gradients.size(); ++i) {
    if (request.y_gradients[i].node == nullptr) continue;
    OPFORGE_RETURN_IF_ERROR(
        CheckGradient(StrCat("'", request.ys[i], "'"), request.ys[i], request.y_gradients[i]));
  }
  return OkStatus();
}

// Nodes are in the order of their ids, so each pass is a loop over them. Throws Errors.
class Backpropagation {
 public:
  Backpropagation(Graph* graph, const GradientRequest& request)
      : request_(request),
        ops_(graph->registry().snapshot()),
        writer_(NodeWriter(graph, request.scope).SubScope("gradients")),
        constants_(request.constants.begin(), request.constants.end()),
        varies_(request.xs.begin(), request.xs.end()) {
    for (const Region& region : request.regions) {
      for (Output output : region.outputs) regions_[output.node] = &region;
    }
  }

  std::vector<Output> Run() {
    pass_.first_node = writer_.graph().num_nodes();
    std::vector<const Node*> nodes = Ancestors();
    for (const Node* node : nodes) MarkWhatVaries(node);
    for (size_t i = 0; i < request_.ys.size(); ++i) {
      const Output y = request_.ys[i];
      if (varies_.count(y) == 0) continue;
      const bool is_given =
          !request_.y_gradients.empty() && request_.y_gradients[i].node != nullptr;
      terms_[y].push_back(is_given ? request_.y_gradients[i] : Beside(y).Op("OnesLike", {y}));
    }
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) StepBack(*node);

    std::vector<Output> gradients;
    for (Output x : request_.xs) {
      gradients.push_back(request_.zeros_if_unconnected ? TotalOrZeros(x) : Total(x));
    }
    for (Output watched : request_.watched) gradients.push_back(Total(watched));
    pass_.end_node = writer_.graph().num_nodes();
    writer_.graph().gradient_log().Add(std::move(pass_));
    return gradients;
  }

 private:
  const Region* RegionOf(const Node* node) const {
    const auto found = regions_.find(node);
    return found == regions_.end() ? nullptr : found->second;
  }

  const std::vector<Output>& InputsOf(const Node* node) const {
    const Region* region = RegionOf(node);
    return region == nullptr ? node->inputs : region->inputs;
  }

  NodeWriter Beside(Output tensor) const { return writer_.On(tensor.node->device); }

  // The nodes that the ys depend on and that might depend on an x, in order.
  std::vector<const Node*> Ancestors() const {
    uint32_t first = UINT32_MAX;
    for (Output x : request_.xs) first = std::min(first, x.node->id);
    std::vector<const Node*> nodes;
    std::unordered_set<const Node*> seen;
    const auto visit = [&](Output tensor) {
      if (tensor.node->id > first && DataTypeIsDifferentiable(tensor.dtype()) &&
          seen.insert(tensor.node).second) {
        nodes.push_back(tensor.node);
      }
    };
    for (Output y : request_.ys) visit(y);
    for (size_t next = 0; next < nodes.size();) {
      for (Output input : InputsOf(nodes[next++])) visit(input);
    }
    SortById(&nodes);
    return nodes;
  }

  const BackwardFunction* OverrideOf(const Node* node) const {
    if (const Region* region = RegionOf(node); region != nullptr) return &region->backward;
    const auto found = request_.overrides.find(node->op->def().name);
    return found == request_.overrides.end() ? nullptr : &found->second;
  }

  void MarkWhatVaries(const Node* node) {
    const std::vector<Output>& inputs = InputsOf(node);
    const auto varies = [&](Output input) { return varies_.count(input) != 0; };
    if (std::none_of(inputs.begin(), inputs.end(), varies)) return;
    if (OverrideOf(node) == nullptr) {
      const std::shared_ptr<const host::BoundOp> op = binding::NewestVersion(*ops_, node->op);
      const host::GradientDef* gradient = op->registered()->gradient.def;
      if (gradient != nullptr && gradient->decl.differentiate == nullptr) return;
    }
    on_a_path_.insert(node);
    for (Output output = {node, 0}; output.index < node->op->num_outputs; ++output.index) {
      if (DataTypeIsDifferentiable(output.dtype()) && constants_.count(output) == 0) {
        varies_.insert(output);
      }
    }
  }

  // Call it only when every reader of the tensor has been stepped through.
  Output Total(Output tensor) {
    const auto found = terms_.find(tensor);
    if (found == terms_.end()) return {};
    std::vector<Output>& terms = found->second;
    if (terms.size() > 1) terms = {Beside(tensor).Op("AddN", terms)};
    return terms[0];
  }

  Output TotalOrZeros(Output tensor) {
    const Output total = Total(tensor);
    return total.node != nullptr ? total : Beside(tensor).Op("ZerosLike", {tensor});
  }

  void StepBack(const Node* node) {
    if (on_a_path_.count(node) == 0) return;
    const Region* region = RegionOf(node);
    std::vector<Output> outputs;
    if (region != nullptr) {
      outputs = region->outputs;
      for (Output output : outputs) on_a_path_.erase(output.node);
    } else {
      for (int i = 0; i < node->op->num_outputs; ++i) outputs.push_back({node, i});
    }
    std::vector<Output> arriving;
    arriving.reserve(outputs.size());
    for (Output output : outputs) {
      arriving.push_back(constants_.count(output) != 0 ? Output() : Total(output));
    }
    if (std::count(arriving.begin(), arriving.end(), Output()) ==
        static_cast<int64_t>(arriving.size())) {
      return;
    }

    const std::vector<Output>& inputs = InputsOf(node);
    std::vector<uint8_t> needs;
    needs.reserve(inputs.size());
    for (Output input : inputs) needs.push_back(varies_.count(input));
    const NodeWriter writer = writer_.SubScope(region != nullptr ? region->name + "/backward"
                                                                 : std::string(node->name()));
    const BackwardStep step = {region != nullptr ? nullptr : node,
                               writer.scope(),
                               node->device,
                               inputs,
                               outputs,
                               arriving,
                               needs};
    std::vector<Output> gradients;
    if (const BackwardFunction* function = OverrideOf(node); function != nullptr) {
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (arriving[i].node != nullptr || !DataTypeIsDifferentiable(outputs[i].dtype())) continue;
        arriving[i] = writer.On(node->device).Op("ZerosLike", {outputs[i]});
      }
      const Status status = CallOverride(*function, step, &gradients);
      if (!status.ok()) {
        throw Error(region != nullptr
                        ? errors::InContext(status, "in the backward pass of '", region->name, "'")
                        : node->op->Blame(errors::InContext(status, "in its gradient function")));
      }
    } else {
      gradients = AddOpGradient(&writer.graph(), *ops_, step, &pass_);
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (needs[i] != 0 && gradients[i].node != nullptr) terms_[inputs[i]].push_back(gradients[i]);
    }
  }

  static Status CallOverride(const BackwardFunction& function, const BackwardStep& step,
                             std::vector<Output>* gradients) {
    OPFORGE_RETURN_IF_ERROR(function(step, gradients));
    OPFORGE_RETURN_IF_ERROR(binding::CheckGradientCount(gradients->size(), step.inputs.size()));
    for (int i = 0; i < static_cast<int>(gradients->size()); ++i) {
      if (step.needs_gradient[i] == 0 || (*gradients)[i].node == nullptr) continue;
      const std::string name =
          step.node != nullptr ? step.node->op->InputName(i) : step.inputs[i].DebugString();
      OPFORGE_RETURN_IF_ERROR(
          CheckGradient(StrCat("input '", name, "'"), step.inputs[i], (*gradients)[i]));
    }
    return OkStatus();
  }

  const GradientRequest& request_;
  const std::shared_ptr<const host::Snapshot> ops_;
  const NodeWriter writer_;
  const OutputSet constants_;
  std::unordered_map<const Node*, const Region*> regions_;
  OutputSet varies_;  // The xs, and the tensors that a gradient can flow from to one of them.
  std::unordered_set<const Node*> on_a_path_;
  std::unordered_map<Output, std::vector<Output>, OutputHash> terms_;  // Of each gradient's sum.
  BackwardPass pass_;
};

}  // namespace

Status AddGradients(Graph* graph, const GradientRequest& request, std::vector<Output>* gradients) {
  return Status::Adopt(detail::Guard([&] {
    OPFORGE_RETURN_IF_ERROR(CheckRequest(*graph, request));
    *gradients = Backpropagation(graph, request).Run();
    return OkStatus();
  }));
}

}  // namespace opforge::runtime
