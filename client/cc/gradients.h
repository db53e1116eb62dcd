// Gradients: adds the nodes that differentiate a graph.

#ifndef OPFORGE_CC_GRADIENTS_H_
#define OPFORGE_CC_GRADIENTS_H_

#include <cstdint>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/c_api.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/scope.h"

namespace opforge {
namespace detail {

inline std::vector<OF_Output> ToAbi(const OutputList& tensors) {
  std::vector<OF_Output> abi;
  abi.reserve(tensors.size());
  for (Output tensor : tensors) abi.push_back(tensor.handle());
  return abi;
}

inline OutputList FromAbi(const OF_Output* tensors, size_t count) {
  return OutputList(tensors, tensors + count);
}

}  // namespace detail

// Adjusts what AddGradients differentiates.
struct GradientOptions {
  // Empty, or the gradient that flows into each y. An entry that is not valid() stands for a tensor
  // of ones.
  OutputList grad_ys;
  // No gradient flows from these tensors back to the tensors that they are computed from.
  OutputList stop_gradients;
  // Whether an x that no y depends on gets zeros. If not, its gradient is not valid().
  bool zeros_if_unconnected = false;
};

// Returns, for each x, the gradient of the sum of all elements of `ys`. A failure goes to the
// scope's status.
inline OutputList AddGradients(const Scope& scope, const OutputList& ys, const OutputList& xs,
                               const GradientOptions& options = {}) {
  if (!options.grad_ys.empty() && options.grad_ys.size() != ys.size()) {
    scope.UpdateStatus(errors::InvalidArgument("grad_ys has ", options.grad_ys.size(),
                                               " tensors, but ys has ", ys.size()));
  }
  if (!scope.ok()) return OutputList(xs.size());
  const std::vector<OF_Output> abi_ys = detail::ToAbi(ys), abi_xs = detail::ToAbi(xs),
                               grad_ys = detail::ToAbi(options.grad_ys),
                               stops = detail::ToAbi(options.stop_gradients);
  OF_GradientSpec spec = {};
  spec.struct_size = sizeof(spec);
  spec.num_ys = static_cast<int32_t>(ys.size());
  spec.num_xs = static_cast<int32_t>(xs.size());
  spec.num_stop_gradients = static_cast<int32_t>(stops.size());
  spec.zeros_if_unconnected = options.zeros_if_unconnected;
  spec.ys = abi_ys.data();
  spec.grad_ys = grad_ys.empty() ? nullptr : grad_ys.data();
  spec.xs = abi_xs.data();
  spec.stop_gradients = stops.data();
  spec.scope = detail::ToAbi(scope.prefix());
  std::vector<OF_Output> gradients(xs.size());
  scope.UpdateStatus(
      Status::Adopt(OF_GraphAddGradients(scope.graph().handle(), &spec, gradients.data())));
  return detail::FromAbi(gradients.data(), gradients.size());
}

}  // namespace opforge

#endif  // OPFORGE_CC_GRADIENTS_H_
