#include <algorithm>

#include "client/c/callbacks.h"
#include "client/c/handles.h"

using namespace opforge;
using namespace opforge::c_api;

OF_Status* OF_GraphAddGradients(OF_Graph* graph, const OF_GradientSpec* spec,
                                OF_Output* gradients) {
  return Guard([&] {
    const OF_GradientSpec given = Whole(&Required(spec, "spec"));
    runtime::GradientRequest request;
    request.ys = FromC(Array(given.ys, given.num_ys, "ys"));
    if (given.grad_ys != nullptr) {
      request.y_gradients = FromC(Array(given.grad_ys, given.num_ys, "grad_ys"));
    }
    request.xs = FromC(Array(given.xs, given.num_xs, "xs"));
    request.constants =
        FromC(Array(given.stop_gradients, given.num_stop_gradients, "stop_gradients"));
    request.zeros_if_unconnected = given.zeros_if_unconnected != 0;
    request.scope = View(given.scope);
    request.overrides = FromC(Array(given.overrides, given.num_overrides, "overrides"));
    Array(gradients, given.num_xs, "gradients");

    std::vector<runtime::Output> found;
    OPFORGE_RETURN_IF_ERROR(
        runtime::AddGradients(Required(graph, "graph").graph.get(), request, &found));
    const std::vector<OF_Output> converted = ToC(found);
    std::copy(converted.begin(), converted.end(), gradients);
    return OkStatus();
  });
}
